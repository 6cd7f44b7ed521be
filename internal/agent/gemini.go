package agent

import (
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Gemini is Google's Gemini CLI.
var Gemini = &Client{
	Name:       "gemini",
	PresetName: "gemini",
	Preset: config.Agent{
		Command: []string{
			// Gemini trusts folders by path, so it would refuse each new worktree.
			"gemini", "--skip-trust", "--approval-mode=auto_edit",
			// --policy replaces the user's own directory of policies, so that directory is named too.
			// --allowed-tools is no alternative: it would forbid every other command.
			"--policy={hooks}", "--policy=~/.gemini/policies",
		},
		Interactive: []string{"--session-id={session}", "{args}", "--prompt-interactive={notice}\n\n{prompt}"},
		Headless:    []string{"--session-id={session}", "{args}", "--prompt={notice}\n\n{prompt}"},
		// This takes no prompt, since Gemini would send it before it has loaded the conversation.
		ResumeInteractive: []string{"--resume={session}", "{args}"},
		ResumeHeadless:    []string{"--resume={session}", "{args}", "--prompt={prompt}"},
		Env:               []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
	},
	Hooks: []Hook{
		{Event: "BeforeAgent", read: working},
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
			return "restart Gemini CLI; it reads this file only in a folder that you have trusted"
		},
		PerCheckout: geminiSettings,
	},
	turnHooksOn: geminiHooksOn,
	refusal:     `{"decision": "deny", "reason": %s}`,
	readEnding:  geminiEnding,
}

const geminiSettings = ".gemini/settings.json"

// geminiPolicy lets the agent commit. The lowest priority leaves the user's own rules in force.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = ["git add", "git commit", "git status", "git diff", "git log"]
decision = "allow"
priority = 0
`

// geminiHooksOn writes the file for --policy. No flag takes hooks, so those go into the worktree's settings,
// unless the worktree has settings already.
func geminiHooksOn(c *Client, dir, top string) (RunHooks, error) {
	hooks := RunHooks{Argument: filepath.Join(dir, "gemini-policy.toml")}
	if err := disk.WriteAtomic(hooks.Argument, []byte(geminiPolicy)); err != nil {
		return hooks, err
	}
	if err := placeIgnored(top, geminiSettings, c.hookSettings()); err != nil {
		return hooks, err
	}
	if !HasHooks(filepath.Join(top, geminiSettings)) {
		hooks.Warning = geminiSettings + " lacks our hooks; unless you have run " +
			"'git agent-wt install gemini --user', Gemini's activity comes from its output"
	}
	return hooks, nil
}

func geminiProjectFiles(c *Client, l Layout) []SettingsFile {
	access := grant(l.rootFrom("."), "context", "includeDirectories")
	entries := slices.Concat(server("mcpServers", plainServer), access, c.hookEntries())
	return []SettingsFile{{Path: geminiSettings, JSON: entries}}
}

func geminiUserFiles(c *Client) []SettingsFile {
	entries := slices.Concat(server("mcpServers", plainServer), c.hookEntries())
	return []SettingsFile{{Path: filepath.Join(userDir("GEMINI_CLI_HOME", "~"), geminiSettings), JSON: entries}}
}
