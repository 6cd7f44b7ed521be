package agent

import (
	_ "embed"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Opencode is the opencode client. It has no hooks, so a plugin sends us its events in Claude Code's format.
var Opencode = &Client{
	Name:       "opencode",
	PresetName: "opencode",
	Preset: config.Agent{
		Command:     []string{"opencode"},
		Interactive: []string{"{args}", "--prompt={notice}\n\n{prompt}"},
		Headless:    []string{"run", "{args}", "--", "{notice}\n\n{prompt}"},
		// This uses run, since the full-screen interface drops the prompt when it continues a session.
		ResumeInteractive: []string{"run", "--interactive", "--session={session}", "{args}", "--", "{prompt}"},
		ResumeHeadless:    []string{"run", "--session={session}", "{args}", "--", "{prompt}"},
		Env:               []string{"OPENCODE_CONFIG_CONTENT={hooks}"},
	},
	Hooks: []Hook{
		{Event: "UserPromptSubmit", read: working},
		{Event: "PreToolUse", read: usesTool, precedesTool: true},
		{Event: "PermissionRequest", read: requestsPermission},
		{Event: "PostToolUse", read: working},
		{Event: "Stop", read: finished},
		{Event: "SubagentStop", read: finished},
	},
	Tools: Tools{
		Shell: []string{"bash"},
		File:  []string{"write", "edit"},
	},
	Menu: Menu{Allow: "Enter", Deny: "Escape", Close: "Escape"},
	Settings: Settings{
		Project:     opencodeProjectFiles,
		User:        opencodeUserFiles,
		Next:        func(Layout) string { return "restart opencode" },
		PerCheckout: opencodePluginFile,
	},
	turnHooksOn: opencodeHooksOn,
	refusal:     claudeRefusal, // the plugin reads this format
}

//go:embed opencode.js
var opencodePlugin string

const (
	opencodePluginFile = ".opencode/plugins/agent-wt.js"
	opencodeServer     = `{"type": "local", "command": ["git", "agent-wt", "mcp"]}`
)

// opencodeHooksOn writes the plugin, and returns the settings that load it.
func opencodeHooksOn(_ *Client, dir, _ string) (RunHooks, error) {
	file := filepath.Join(dir, "opencode.js")
	link := url.URL{Scheme: "file", Path: filepath.ToSlash(file)}
	settings := fmt.Sprintf(`{"plugin": [%q]}`, link.String())
	return RunHooks{Argument: settings}, disk.WriteAtomic(file, []byte(opencodePlugin))
}

func opencodeProjectFiles(_ *Client, l Layout) []SettingsFile {
	return []SettingsFile{
		{Path: opencodeSettings(l.Project), JSON: server("mcp", opencodeServer)},
		{Path: opencodePluginFile, Script: opencodePlugin},
	}
}

func opencodeUserFiles(*Client) []SettingsFile {
	dir := filepath.Join(disk.XDG("XDG_CONFIG_HOME", ".config"), "opencode")
	return []SettingsFile{
		{Path: filepath.Join(dir, opencodeSettings(dir)), JSON: server("mcp", opencodeServer)},
		{Path: filepath.Join(dir, "plugins", "agent-wt.js"), Script: opencodePlugin},
	}
}

// opencodeSettings returns the name of the settings file in dir, which has two spellings.
func opencodeSettings(dir string) string {
	if disk.Exists(filepath.Join(dir, "opencode.jsonc")) {
		return "opencode.jsonc"
	}
	return "opencode.json"
}
