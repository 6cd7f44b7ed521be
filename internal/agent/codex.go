package agent

import (
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

// Codex is OpenAI's Codex CLI.
var Codex = &Client{
	Name:       "codex",
	PresetName: "codex",
	Preset: config.Agent{
		Command: []string{"codex"},
		Interactive: []string{
			"--no-daemon", codexSandboxWord, codexGitDirsWord, "{args}", "--config={hooks}",
			"--", "{notice}\n\n{prompt}",
		},
		Headless: []string{
			"exec", codexSandboxWord, codexGitDirsWord, "{args}", "--config={hooks}",
			"--", "{notice}\n\n{prompt}",
		},
		ResumeInteractive: []string{
			"resume", "--no-daemon", codexSandboxWord, codexGitDirsWord, "{args}", "--config={hooks}",
			"--", "{session}", "{prompt}",
		},
		ResumeHeadless: []string{
			"exec", codexSandboxWord, codexGitDirsWord, "{args}", "--config={hooks}",
			"resume", "--", "{session}", "{prompt}",
		},
	},
	Hooks: []Hook{
		{Event: "UserPromptSubmit", read: working, precedesPrompt: true},
		{Event: "PreToolUse", read: usesTool, precedesTool: true},
		{Event: "PermissionRequest", read: codexRequestsPermission},
		{Event: "PostToolUse", read: endsTool},
		{Event: "Stop", read: finished},
		{Event: "Interrupt", read: func(payload) Meaning { return interrupted }},
	},
	Tools: Tools{Shell: []string{"Bash"}},
	Menu:  Menu{Allow: "Enter", Deny: "Escape", Close: "Escape"},
	Settings: Settings{
		Project: codexProjectFiles,
		User:    codexUserFiles,
		Next: func(Layout) string {
			return "restart Codex, and approve the hooks when it asks; " +
				"it reads these files only in a project that you have trusted"
		},
	},
	prepare:    prepareCodex,
	refusal:    claudeRefusal, // Codex has the same format
	readEnding: codexEnding,
	readScreen: readCodexScreen,
}

func codexProjectFiles(c *Client, l Layout) []SettingsFile {
	return []SettingsFile{
		{Path: codexConfigFile, TOML: codexConfig(l.rootFrom(".codex"))},
		{Path: ".codex/hooks.json", JSON: c.hookEntries()},
	}
}

func codexUserFiles(c *Client) []SettingsFile {
	dir := userDir("CODEX_HOME", "~/.codex")
	return []SettingsFile{
		{Path: filepath.Join(dir, "config.toml"), TOML: codexConfig("")},
		{Path: filepath.Join(dir, "hooks.json"), JSON: c.hookEntries()},
	}
}

// codexConfig returns our entries in config.toml. An empty root grants no access.
func codexConfig(root string) *TOMLEntries {
	const (
		header = "[mcp_servers." + ServerName + "]\n" + `command = "git"` + "\n"
		args   = `args = ["agent-wt", "mcp"]` + "\n"
		// Codex passes only the variables that are listed to a server.
		variables      = `env_vars = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "SSH_AUTH_SOCK"]`
		firstVariables = `env_vars = ["XDG_CONFIG_HOME", "XDG_STATE_HOME"]`
		// Codex gives a tool 60 s by default, and a post-create hook may need longer.
		timeout = "tool_timeout_sec = 600\n"
	)
	return &TOMLEntries{
		ServersKey: "mcp_servers",
		Server:     header + args + variables + "\n" + timeout,
		Outdated:   args + firstVariables,
		Current:    args + variables,
		RootsTable: "sandbox_workspace_write",
		RootsKey:   "writable_roots",
		Root:       root,
	}
}
