package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// geminiFile is what one settings.json says of Gemini's permissions.
type geminiFile struct {
	PolicyPaths []string
	General     struct{ DefaultApprovalMode string }
	Security    struct{ FolderTrust struct{ Enabled *bool } }
	Tools       struct{ Exclude, ConfirmationRequired []string }
	Hooks       struct{ BeforeTool []json.RawMessage }
	// whole is the file as plain JSON without spaces. It is empty for a missing file.
	whole hujson.Value
}

func geminiHome(name string) string {
	return filepath.Join(userDir("GEMINI_CLI_HOME", "~"), ".gemini", name)
}

func geminiSystemSettings() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/GeminiCli/settings.json"
	case "windows":
		return `C:\ProgramData\gemini-cli\settings.json`
	}
	return "/etc/gemini-cli/settings.json"
}

// readGeminiUserFiles returns the settings that apply to every project. A later file wins.
func readGeminiUserFiles() ([]geminiFile, error) {
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), geminiSystemSettings())
	besideSystem := filepath.Join(filepath.Dir(system), "system-defaults.json")
	defaults := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), besideSystem)
	var files []geminiFile
	for _, path := range []string{defaults, geminiHome("settings.json"), system} {
		file, err := readGeminiFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func readGeminiFile(path string) (file geminiFile, err error) {
	file.whole, err = readGeminiJSON(path, &file)
	return file, err
}

// readGeminiJSON decodes a file that may have comments, and also returns its whole value.
func readGeminiJSON[T any](path string, into *T) (hujson.Value, error) {
	text, err := disk.ReadText(path)
	if err != nil || strings.TrimSpace(text) == "" {
		return hujson.Value{}, err
	}
	whole, err := parseJSONC(text)
	if err == nil {
		err = json.Unmarshal(whole.Pack(), into)
	}
	if err != nil {
		return whole, fault.New(fault.BadConfig, "cannot tell what %s permits: %w", path, err).Try("correct the file")
	}
	return whole, nil
}

// at returns the JSON at a pointer, or "".
func (f geminiFile) at(pointer string) string {
	if f.whole.Value == nil {
		return ""
	}
	if value := f.whole.Find(pointer); value != nil {
		return value.String()
	}
	return ""
}

// limitsMissingFrom names the file's limits that another file lacks. It looks only at limits that no flag can carry.
func (f geminiFile) limitsMissingFrom(other geminiFile) (keys []string) {
	limits := []string{"tools.core", "tools.sandbox", "mcp", "security", "adminPolicyPaths", "context.fileFiltering"}
	for _, key := range limits {
		pointer := "/" + strings.ReplaceAll(key, ".", "/")
		if value := f.at(pointer); value != "" && value != other.at(pointer) {
			keys = append(keys, key)
		}
	}
	isMissing := func(group json.RawMessage) bool {
		return !hasOurHook(group) && !strings.Contains(other.at("/hooks/BeforeTool"), string(group))
	}
	if slices.ContainsFunc(f.Hooks.BeforeTool, isMissing) {
		keys = append(keys, "hooks.BeforeTool")
	}
	return keys
}

// withHooks returns the text of a file that has these settings and our hooks.
func (f geminiFile) withHooks(c *Client) ([]byte, error) {
	if f.whole.Value == nil {
		return c.hookSettings(), nil
	}
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(f.whole.Pack(), &settings); err != nil || settings == nil {
		return c.hookSettings(), err
	}
	hooks := map[string]json.RawMessage{}
	if theirs := f.at("/hooks"); strings.HasPrefix(theirs, "{") {
		_ = json.Unmarshal([]byte(theirs), &hooks) // it is an object
	}
	for _, hook := range c.Hooks {
		var groups []json.RawMessage
		_ = json.Unmarshal(hooks[hook.Event], &groups) // Gemini ignores what is not a list
		if !hasOurHook(hooks[hook.Event]) {
			hooks[hook.Event], _ = json.Marshal(append(groups, json.RawMessage(hookGroup(c.hookCommand()))))
		}
	}
	settings["hooks"], _ = json.Marshal(hooks)
	return json.MarshalIndent(settings, "", "  ")
}
