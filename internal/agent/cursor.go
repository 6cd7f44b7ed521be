package agent

import (
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Cursor is the Cursor editor. It makes its own worktrees, which we adopt and set up.
var Cursor = &Client{
	Name:   "cursor",
	Editor: "cursor",
	Settings: Settings{
		Project: cursorProjectFiles,
		User:    cursorUserFiles,
		Next:    func(Layout) string { return "enable the agent-wt server in Cursor's settings" },
	},
}

func cursorProjectFiles(_ *Client, l Layout) []SettingsFile {
	return []SettingsFile{
		{Path: ".cursor/mcp.json", JSON: server("mcpServers", stdioServer)},
		{Path: ".cursor/sandbox.json", JSON: grant(l.absoluteRoot(), "additionalReadwritePaths")},
		{Path: cursorWorktrees, JSON: cursorSetup(l.Project)},
	}
}

const cursorWorktrees = ".cursor/worktrees.json"

// cursorSetup adds our step to the general list, and to each list for one system that the project has,
// since Cursor takes such a list in place of the general one.
func cursorSetup(project string) []JSONEntry {
	const step = "git agent-wt adopt . && git agent-wt add . --setup"
	entries := element(step, "setup-worktree")
	text, _ := disk.ReadText(filepath.Join(project, cursorWorktrees))
	file, err := parseJSONC(text)
	if err != nil { // the file is missing, or the edit will say what is wrong with it
		return entries
	}
	for _, key := range []string{"setup-worktree-unix", "setup-worktree-windows"} {
		if file.Find("/"+key) != nil {
			entries = append(entries, element(step, key)...)
		}
	}
	return entries
}

func cursorUserFiles(*Client) []SettingsFile {
	return []SettingsFile{{Path: disk.ExpandHome("~/.cursor/mcp.json"), JSON: server("mcpServers", stdioServer)}}
}
