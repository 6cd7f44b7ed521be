package agent

import "github.com/agent-wt/git-agent-wt/internal/sys/disk"

// Cursor is the Cursor editor. It makes its own worktrees, which we adopt and set up.
var Cursor = &Client{
	Name: "cursor",
	Settings: Settings{
		Project: cursorProjectFiles,
		User:    cursorUserFiles,
		Next:    func(Layout) string { return "enable the agent-wt server in Cursor's settings" },
	},
}

func cursorProjectFiles(_ *Client, l Layout) []SettingsFile {
	const setup = "git agent-wt adopt . && git agent-wt add . --setup"
	return []SettingsFile{
		{Path: ".cursor/mcp.json", JSON: server("mcpServers", stdioServer)},
		{Path: ".cursor/sandbox.json", JSON: grant(l.absoluteRoot(), "additionalReadwritePaths")},
		{Path: ".cursor/worktrees.json", JSON: element(setup, "setup-worktree")},
	}
}

func cursorUserFiles(*Client) []SettingsFile {
	return []SettingsFile{{Path: disk.ExpandHome("~/.cursor/mcp.json"), JSON: server("mcpServers", stdioServer)}}
}
