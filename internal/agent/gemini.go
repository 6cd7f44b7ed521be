package agent

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

// Gemini is Google's Gemini CLI.
var Gemini = &Client{
	Name:       "gemini",
	PresetName: "gemini",
	Preset: config.Agent{
		Command: []string{"gemini"},
		// In a terminal Gemini may restart itself with the same words, and would then refuse a --session-id as taken.
		// So its hooks tell us the id.
		Interactive: []string{"{args}", geminiPolicyWord, "--prompt-interactive={notice}\n\n{prompt}"},
		Headless:    []string{"--session-id={session}", "{args}", geminiPolicyWord, "--prompt={notice}\n\n{prompt}"},
		// This takes no prompt, since Gemini would send it before it has loaded the conversation.
		ResumeInteractive: []string{"--resume={session}", "{args}", geminiPolicyWord},
		ResumeHeadless:    []string{"--resume={session}", "{args}", geminiPolicyWord, "--prompt={prompt}"},
	},
	Hooks: []Hook{
		{Event: "BeforeAgent", read: working, precedesPrompt: true},
		{Event: "BeforeTool", read: usesTool, precedesTool: true},
		{Event: "Notification", read: geminiNotification},
		{Event: "AfterTool", read: endsTool},
		{Event: "AfterAgent", read: geminiAfterAgent},
	},
	Tools: Tools{
		Shell: []string{"run_shell_command"},
		File:  []string{"write_file", "replace"},
	},
	Menu: Menu{Allow: "Enter", Deny: "Escape", Close: "Escape"},
	Settings: Settings{
		Project: geminiProjectFiles,
		User:    geminiUserFiles,
		Next: func(Layout) string {
			return "restart Gemini CLI; it reads this file only in a folder that you have trusted. " +
				"If git tracks the file, commit it: until then, worktrees have the old one, without our hooks"
		},
		PerCheckout: geminiSettings,
	},
	prepare:    prepareGemini,
	refusal:    `{"decision": "deny", "reason": %s}`,
	readEnding: geminiEnding,
	readScreen: readGeminiScreen,
}

const geminiSettings = ".gemini/settings.json"

func geminiProjectFiles(c *Client, l Layout) []SettingsFile {
	access := grant(l.rootFrom("."), "context", "includeDirectories")
	entries := slices.Concat(server("mcpServers", plainServer), access, c.hookEntries())
	return []SettingsFile{{Path: geminiSettings, JSON: entries}}
}

func geminiUserFiles(c *Client) []SettingsFile {
	entries := slices.Concat(server("mcpServers", plainServer), c.hookEntries())
	return []SettingsFile{{Path: geminiHome("settings.json"), JSON: entries}}
}
