package agent

import (
	_ "embed"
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
		Env:               []string{opencodeVariable + "={hooks}"},
	},
	Hooks: []Hook{
		// A message need not start a turn, and the event that does start one can add nothing to the prompt.
		{Event: "ChatMessage", read: func(payload) Meaning { return Meaning{} }, precedesPrompt: true},
		{Event: "UserPromptSubmit", read: working},
		{Event: "PreToolUse", read: usesTool, precedesTool: true},
		{Event: "PermissionRequest", read: requestsPermission},
		{Event: "PostToolUse", read: endsTool},
		{Event: "Stop", read: finished},
		{Event: "StopFailure", read: failed},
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
		Obstacles:   opencodeObstacles,
		PerCheckout: opencodePluginFile,
	},
	prepare:    prepareOpencode,
	refusal:    claudeRefusal, // the plugin reads this format
	readScreen: readOpencodeScreen,
}

//go:embed opencode.js
var opencodePlugin string

const (
	opencodePluginFile = ".opencode/plugins/agent-wt.js"
	opencodeServer     = `{"type": "local", "command": ["git", "agent-wt", "mcp"]}`
)

func opencodeProjectFiles(_ *Client, l Layout) []SettingsFile {
	return []SettingsFile{
		{Path: opencodeSettings(l.Project), JSON: server("mcp", opencodeServer)},
		{Path: opencodePluginFile, Script: opencodePlugin},
	}
}

func opencodeUserDir() string {
	return filepath.Join(disk.XDG("XDG_CONFIG_HOME", ".config"), "opencode")
}

func opencodeUserFiles(*Client) []SettingsFile {
	dir := opencodeUserDir()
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
