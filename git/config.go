package git

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

const oldestVersion = "2.38"

// CheckVersion fails unless git is new enough.
func CheckVersion() error {
	out, err := Client{}.Output("version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 38 {
		return fault.New(fault.OldGit, "%s is too old", out).Try("install git %s or later", oldestVersion)
	}
	return nil
}

// Setting is one line of git's configuration. Section and name are in lower case.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Config is git's configuration from every scope, later over earlier.
type Config []Setting

// Config reads the whole configuration.
func (c Client) Config() (Config, error) {
	lines, err := c.List("\x00", "config", "--list", "-z")
	config := make(Config, len(lines))
	for i, line := range lines {
		key, value, valued := strings.Cut(line, "\n")
		if !valued {
			value = "true"
		}
		config[i] = Setting{key, value}
	}
	return config, err
}

// Get returns the value that holds for key, or "".
func (c Config) Get(key string) string {
	for _, setting := range slices.Backward(c) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// Bool reports whether key is set to one of git's words for true.
func (c Config) Bool(key string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(c.Get(key)))
}

// Subsections lists each NAME for which section.NAME.key is set.
func (c Config) Subsections(section, key string) []string {
	var names []string
	for _, setting := range c {
		rest, inSection := strings.CutPrefix(setting.Key, section+".")
		name, hasKey := strings.CutSuffix(rest, "."+key)
		if inSection && hasKey && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
