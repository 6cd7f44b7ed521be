package agent

import (
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

// ClaudeCode is Anthropic's Claude Code.
var ClaudeCode = &Client{
	Name:       "claude-code",
	PresetName: "claude",
	Preset: config.Agent{
		Command:           []string{"claude", claudeOwnWorkWord, claudeHooksWord, claudeNoticeWord},
		Interactive:       []string{"--session-id={session}", "{args}", "--", "{prompt}"},
		Headless:          []string{"--session-id={session}", "{args}", "-p", "--", "{prompt}"},
		ResumeInteractive: []string{"--resume={session}", "{args}", "--", "{prompt}"},
		ResumeHeadless:    []string{"--resume={session}", "{args}", "-p", "--", "{prompt}"},
	},
	Hooks: []Hook{
		{Event: "SessionStart", read: claudeSessionStart},
		{Event: "UserPromptSubmit", read: working, precedesPrompt: true},
		{Event: "PreToolUse", read: usesTool, precedesTool: true},
		{Event: "PermissionRequest", read: requestsPermission},
		{Event: "PostToolUse", read: endsTool},
		{Event: "PostToolUseFailure", read: endsTool},
		{Event: "Stop", read: claudeStop},
		{Event: "StopFailure", read: failed},
		{Event: "SubagentStop", read: finished},
		{Event: "SessionEnd", read: func(payload) Meaning { return Meaning{Status: SessionEnded} }},
	},
	Tools: Tools{
		Shell: []string{"Bash", "PowerShell"},
		File:  []string{"Write", "Edit", "MultiEdit", "NotebookEdit"},
	},
	Menu: Menu{Allow: "Enter", Deny: "Escape", Close: "Escape"},
	Settings: Settings{
		Project:   claudeProjectFiles,
		User:      claudeUserFiles,
		Obstacles: claudeObstacles,
		Next:      func(Layout) string { return "restart Claude Code, and approve the agent-wt server when it asks" },
	},
	prepare:    prepareClaude,
	refusal:    claudeRefusal,
	readEnding: claudeEnding,
	readScreen: readClaudeScreen,
}

// The events with which Claude Code asks for a worktree, and gives it back.
const (
	WorktreeCreate = "WorktreeCreate"
	WorktreeRemove = "WorktreeRemove"
)

const claudeRefusal = `{"hookSpecificOutput": {"hookEventName": "PreToolUse", ` +
	`"permissionDecision": "deny", "permissionDecisionReason": %s}}`

func claudeProjectFiles(c *Client, l Layout) []SettingsFile {
	access := grant(l.rootFrom("."), "permissions", "additionalDirectories")
	return []SettingsFile{
		{Path: claudeSharedSettings, JSON: slices.Concat(claudeHookEntries(c), access)},
		{Path: ".mcp.json", JSON: server("mcpServers", plainServer)},
		// Setup copies this file, so worktrees have the hooks before settings.json is committed.
		{Path: config.ClaudeLocalSettings, JSON: claudeHookEntries(c), IsLocal: true},
	}
}

func claudeUserFiles(c *Client) []SettingsFile {
	return []SettingsFile{
		{Path: claudeUserSettings(), JSON: claudeHookEntries(c)},
		{Path: filepath.Join(userDir("CLAUDE_CONFIG_DIR", "~"), ".claude.json"), JSON: server("mcpServers", stdioServer)},
	}
}

// claudeHookEntries are the two worktree hooks, followed by the hooks of a session.
func claudeHookEntries(c *Client) []JSONEntry {
	const mark = "agent-wt hook claude-code"
	group := hookGroup("git " + mark)
	return append([]JSONEntry{
		// Claude Code runs every hook of an event, and each would make a worktree.
		{Path: []string{"hooks", WorktreeCreate}, Value: group, HookMark: mark, IsExclusive: true},
		{Path: []string{"hooks", WorktreeRemove}, Value: group, HookMark: mark},
	}, c.hookEntries()...)
}
