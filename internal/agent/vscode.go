package agent

import (
	"os"
	"path/filepath"
)

// VSCode is Visual Studio Code with Copilot.
var VSCode = &Client{
	Name:   "vscode",
	Editor: "code",
	Settings: Settings{
		Project: vscodeProjectFiles,
		User:    vscodeUserFiles,
		Next: func(l Layout) string {
			return "to let VS Code edit a worktree without asking, add its folder in " + l.Root + " to the workspace"
		},
	},
}

func vscodeProjectFiles(_ *Client, l Layout) []SettingsFile {
	access := grant(l.absoluteRoot(), "github.copilot.chat.additionalReadAccessPaths")
	return []SettingsFile{
		{Path: ".vscode/mcp.json", JSON: server("servers", stdioServer)},
		{Path: ".vscode/settings.json", JSON: access},
	}
}

func vscodeUserFiles(*Client) []SettingsFile {
	dir, _ := os.UserConfigDir() // it fails only without a home directory
	return []SettingsFile{{Path: filepath.Join(dir, "Code", "User", "mcp.json"), JSON: server("servers", stdioServer)}}
}
