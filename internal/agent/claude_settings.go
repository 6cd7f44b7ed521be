package agent

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

const claudeSharedSettings = ".claude/settings.json"

// claudeSettings are the keys of Claude Code's settings that restrict the agent.
type claudeSettings struct {
	Permissions struct {
		DefaultMode string   `json:"defaultMode,omitempty"`
		Directories []string `json:"additionalDirectories,omitempty"`
		Allow       []string `json:"allow,omitempty"`
		Deny        []string `json:"deny,omitempty"`
		Ask         []string `json:"ask,omitempty"`
	} `json:"permissions,omitzero"`
	Sandbox         json.RawMessage              `json:"sandbox,omitempty"`
	Hooks           map[string][]json.RawMessage `json:"hooks,omitempty"`
	DisableAllHooks *bool                        `json:"disableAllHooks,omitempty"`
}

// claudeLayer is one source of settings.
type claudeLayer struct {
	claudeSettings
	source string
	// isUnseen marks a file of the main checkout, which Claude Code would not read in the worktree.
	isUnseen bool
}

// claudeStack has the sources of settings. A later one overrides an earlier one.
type claudeStack []claudeLayer

func claudeUserSettings() string {
	return filepath.Join(userDir("CLAUDE_CONFIG_DIR", "~/.claude"), "settings.json")
}

func claudeManagedSettings() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode/managed-settings.json"
	case "windows":
		return `C:\Program Files\ClaudeCode\managed-settings.json`
	}
	return "/etc/claude-code/managed-settings.json"
}

// claudeLayers reads the settings that apply to a launch. It fails for a source that it cannot read,
// since that source may forbid what we would grant.
func claudeLayers(l *Launch) (claudeStack, error) {
	layers := claudeStack{{source: claudeUserSettings()}}
	for _, name := range []string{claudeSharedSettings, config.ClaudeLocalSettings} {
		layers = append(layers, claudeLayer{source: filepath.Join(l.Cwd, name)})
		if l.differsInMain(name) {
			layers = append(layers, claudeLayer{source: filepath.Join(l.Main, name), isUnseen: true})
		}
	}
	inline := ""
	if given := flagValues(l.Args, "--settings"); len(given) > 0 {
		source := given[len(given)-1]
		if strings.HasPrefix(strings.TrimSpace(source), "{") {
			inline, source = source, "--settings"
		} else {
			source = disk.From(l.Cwd, source)
		}
		layers = append(layers, claudeLayer{source: source})
	}
	layers = append(layers, claudeLayer{source: claudeManagedSettings()})

	for i := range layers {
		layer := &layers[i]
		var err error
		if layer.source == "--settings" {
			layer.claudeSettings, err = decodeJSONC[claudeSettings](inline)
		} else {
			layer.claudeSettings, err = readJSONC[claudeSettings](layer.source)
		}
		if err != nil {
			return nil, fault.New(fault.BadConfig, "the permissions in %s cannot be read: %w", layer.source, err).
				Try("fix those settings, and run the command again")
		}
	}
	return layers, nil
}

// mode returns the permission mode, or "" if nothing sets one.
func (layers claudeStack) mode() (mode string, isUnseen bool) {
	for _, layer := range slices.Backward(layers) {
		if layer.Permissions.DefaultMode != "" {
			return layer.Permissions.DefaultMode, layer.isUnseen
		}
	}
	return "", false
}

// opensOtherDirectories reports whether the settings may name a place for edits beyond the starting directory.
func (layers claudeStack) opensOtherDirectories() bool {
	return slices.ContainsFunc(layers, func(layer claudeLayer) bool {
		return len(layer.Permissions.Directories) > 0 || slices.ContainsFunc(layer.Permissions.Allow, hasEditRule)
	})
}

func hasEditRule(rules string) bool {
	return strings.Contains(rules, "Edit") || strings.Contains(rules, "Write")
}

// disablingHooks names the source that turns all hooks off, or returns "".
func (layers claudeStack) disablingHooks() string {
	for _, layer := range slices.Backward(layers) {
		if layer.DisableAllHooks == nil || layer.isUnseen {
			continue
		}
		if *layer.DisableAllHooks {
			return layer.source
		}
		break
	}
	return ""
}

// unseenRestrictions gathers what the main checkout's files forbid, as settings for the worktree at top.
func (layers claudeStack) unseenRestrictions(top string) claudeSettings {
	all := claudeSettings{Hooks: map[string][]json.RawMessage{}}
	for _, layer := range layers {
		if !layer.isUnseen {
			continue
		}
		all.Permissions.Deny = append(all.Permissions.Deny, claudeAnchor(layer.Permissions.Deny, top)...)
		all.Permissions.Ask = append(all.Permissions.Ask, claudeAnchor(layer.Permissions.Ask, top)...)
		// A hook before a tool may refuse it. Claude Code runs a command once, however many sources have it.
		all.Hooks["PreToolUse"] = append(all.Hooks["PreToolUse"], layer.Hooks["PreToolUse"]...)
		if sandbox, _ := decodeJSONC[struct{ Enabled bool }](string(layer.Sandbox)); sandbox.Enabled {
			all.Sandbox = layer.Sandbox
		}
	}
	return all
}

// claudeAnchor rewrites a project's rules for use in another source of settings. In a rule for files, one leading
// slash means the source's own directory, and two begin an absolute path.
func claudeAnchor(rules []string, top string) (anchored []string) {
	projectRule := regexp.MustCompile(`^((?:Read|Edit|Write)\()(/[^/].*)$`)
	literalTop := regexp.MustCompile(`[][*?\\]`).ReplaceAllString(filepath.ToSlash(top), `\$0`)
	for _, rule := range rules {
		if parts := projectRule.FindStringSubmatch(rule); parts != nil {
			rule = parts[1] + "/" + literalTop + parts[2]
		}
		anchored = append(anchored, rule)
	}
	return anchored
}

// claudeObstacles finds the settings that keep what install has written from taking effect.
// project is "" after an install for all projects.
func claudeObstacles(project string) (obstacles []string) {
	type switches struct {
		claudeSettings
		DisabledServers []string `json:"disabledMcpjsonServers"`
		OnlyManaged     bool     `json:"allowManagedHooksOnly"`
	}
	files := []string{claudeUserSettings()}
	if project != "" {
		files = append(files, filepath.Join(project, claudeSharedSettings))
		files = append(files, filepath.Join(project, config.ClaudeLocalSettings))
	}
	var layers claudeStack
	for _, file := range append(files, claudeManagedSettings()) {
		settings, _ := readJSONC[switches](file) // Claude Code ignores a file that it cannot read
		layers = append(layers, claudeLayer{claudeSettings: settings.claudeSettings, source: file})
		if project != "" && slices.Contains(settings.DisabledServers, ServerName) {
			obstacles = append(obstacles, "the MCP server is off, because "+file+" lists it in disabledMcpjsonServers")
		}
		if settings.OnlyManaged && file == claudeManagedSettings() {
			obstacles = append(obstacles, "the hooks are off, because "+file+" sets allowManagedHooksOnly")
		}
	}
	if file := layers.disablingHooks(); file != "" {
		obstacles = append(obstacles, "the hooks are off, because "+file+" sets disableAllHooks")
	}
	return obstacles
}
