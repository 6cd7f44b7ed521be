package clienthook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

const (
	serverName  = "agent-wt"
	hookCommand = "git agent-wt hook claude-code"
)

// client is what one agent client needs, and what its user must still do.
type client struct {
	files []settingsFile
	next  string
}

type settingsFile struct {
	// path is relative to the project, with slashes.
	path string
	editor
}

// editor changes the text of one settings file. Its errors say why the file cannot be edited safely.
type editor interface {
	install(text string) (string, error)
	// uninstall returns "" when nothing but our entries was there.
	uninstall(text string) (string, error)
}

// layout is where a project and its worktrees are.
type layout struct{ project, root string }

func (l layout) client(name string) (client, bool) {
	switch name {
	case agent.ClaudeCode:
		return client{[]settingsFile{
			{".claude/settings.json", slices.Concat(claudeHooks(), access(l.rootFrom("."), "permissions", "additionalDirectories"))},
			{".mcp.json", server("mcpServers", "")},
			// Setup copies this one, so worktrees have the hooks before the first is committed.
			{config.ClaudeLocalSettings, claudeHooks()},
		}, "restart Claude Code, and approve the agent-wt server when it asks"}, true
	case agent.Codex:
		return client{[]settingsFile{
			{".codex/config.toml", codexConfig{root: l.rootFrom(".codex")}},
			{".codex/hooks.json", sessionHooks(name)},
		}, "restart Codex, and approve the hooks when it asks; it reads these files only in a project that you have trusted"}, true
	case "cursor":
		return client{[]settingsFile{
			{".cursor/mcp.json", server("mcpServers", stdio)},
			{".cursor/sandbox.json", access(l.absoluteRoot(), "additionalReadwritePaths")},
			{".cursor/worktrees.json", access("git agent-wt adopt . && git agent-wt add . --setup", "setup-worktree")},
		}, "enable the agent-wt server in Cursor's settings"}, true
	case agent.Gemini:
		return client{[]settingsFile{
			{agent.GeminiSettings, slices.Concat(server("mcpServers", ""), access(l.rootFrom("."), "context", "includeDirectories"), sessionHooks(name))},
		}, "restart Gemini CLI; it reads this file only in a folder that you have trusted"}, true
	case agent.Opencode:
		return client{[]settingsFile{
			{opencodeSettings(l.project), opencodeServer()},
			{agent.OpencodePlugin, wholeFile(agent.Plugin)},
		}, "restart opencode"}, true
	case "vscode":
		return client{[]settingsFile{
			{".vscode/mcp.json", server("servers", stdio)},
			{".vscode/settings.json", access(l.absoluteRoot(), "github.copilot.chat.additionalReadAccessPaths")},
		}, fmt.Sprintf("VS Code's setting grants reading only; to edit without being asked, add %s to the workspace", l.root)}, true
	}
	return client{}, false
}

// absoluteRoot is "" for a root inside the project, which needs no grant.
func (l layout) absoluteRoot() string {
	if disk.Within(l.project, l.root) {
		return ""
	}
	return l.root
}

// rootFrom spells a root that is near the project relative to dir, so that the file suits every clone.
func (l layout) rootFrom(dir string) string {
	relative, err := filepath.Rel(filepath.Join(l.project, dir), l.root)
	if err != nil || l.absoluteRoot() == "" || !disk.Within(filepath.Dir(l.project), l.root) {
		return l.absoluteRoot()
	}
	return filepath.ToSlash(relative)
}

func access(root string, path ...string) jsonEntries {
	if root == "" {
		return nil
	}
	return jsonEntries{{path: path, value: quote(root), recognize: func(element jsonValue) (bool, error) {
		return strings.TrimSuffix(element.text(), "/") == root, nil
	}}}
}

// hookEntry adds a group to an event's list. A command that has the line is ours.
func hookEntry(event, value, line string) entry {
	return entry{
		path:  []string{"hooks", event},
		value: value,
		// Claude Code runs every hook of an event, and each would make a worktree.
		alone: event == createEvent,
		recognize: func(group jsonValue) (bool, error) {
			ours, all := 0, group.at("/hooks").elements()
			for _, hook := range all {
				if strings.Contains(hook.at("/command").text(), line) {
					ours++
				}
			}
			if 0 < ours && ours < len(all) {
				return true, fmt.Errorf("our %s hook shares its group with another", event)
			}
			return ours > 0, nil
		},
	}
}

// userClient has the files that hold for all of a user's projects. Their paths are absolute, and they grant no root.
func userClient(name string) (client, bool) {
	home := disk.ExpandHome("~")
	below := func(variable, otherwise, file string) string {
		return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(home, otherwise)), file)
	}
	var files []settingsFile
	switch name {
	case agent.ClaudeCode:
		files = []settingsFile{{below("CLAUDE_CONFIG_DIR", ".claude", "settings.json"), claudeHooks()}, {below("CLAUDE_CONFIG_DIR", "", ".claude.json"), server("mcpServers", stdio)}}
	case agent.Codex:
		files = []settingsFile{{below("CODEX_HOME", ".codex", "config.toml"), codexConfig{}}, {below("CODEX_HOME", ".codex", "hooks.json"), sessionHooks(name)}}
	case "cursor":
		files = []settingsFile{{filepath.Join(home, ".cursor", "mcp.json"), server("mcpServers", stdio)}}
	case agent.Gemini:
		files = []settingsFile{{below("GEMINI_CLI_HOME", "", agent.GeminiSettings), slices.Concat(server("mcpServers", ""), sessionHooks(name))}}
	case agent.Opencode:
		dir := filepath.Join(disk.XDG("XDG_CONFIG_HOME", ".config"), "opencode")
		files = []settingsFile{{filepath.Join(dir, opencodeSettings(dir)), opencodeServer()}, {filepath.Join(dir, "plugins", "agent-wt.js"), wholeFile(agent.Plugin)}}
	case "vscode":
		dir, _ := os.UserConfigDir() // it is below the home directory
		files = []settingsFile{{filepath.Join(dir, "Code", "User", "mcp.json"), server("servers", stdio)}}
	}
	return client{files, "restart the client"}, files != nil
}

const stdio = `"type": "stdio", `

func server(key, kind string) jsonEntries {
	return jsonEntries{{path: []string{key, serverName}, value: `{` + kind + `"command": "git", "args": ["agent-wt", "mcp"]}`}}
}

func opencodeServer() jsonEntries {
	return jsonEntries{{path: []string{"mcp", serverName}, value: `{"type": "local", "command": ["git", "agent-wt", "mcp"]}`}}
}

func opencodeSettings(dir string) string {
	if disk.Exists(filepath.Join(dir, "opencode.jsonc")) {
		return "opencode.jsonc"
	}
	return "opencode.json"
}

func claudeHooks() jsonEntries {
	group := `{"hooks": [{"type": "command", "command": "` + hookCommand + `"}]}`
	const line = "agent-wt hook claude-code"
	return append(jsonEntries{hookEntry(createEvent, group, line), hookEntry(removeEvent, group, line)}, sessionHooks(agent.ClaudeCode)...)
}

func sessionHooks(client string) (entries jsonEntries) {
	for _, event := range agent.Events(client) {
		entries = append(entries, hookEntry(event, agent.HookGroup(client), "agent-wt event "+client))
	}
	return entries
}

// wholeFile is a file that has nothing but our text. Its first line tells it from anyone else's.
type wholeFile string

func (f wholeFile) install(text string) (string, error) {
	if text != "" && !strings.HasPrefix(text, "// Written by git agent-wt.") {
		return "", errors.New("it was not written by git agent-wt")
	}
	return string(f), nil
}

func (f wholeFile) uninstall(text string) (string, error) {
	_, err := f.install(text)
	return "", err
}
