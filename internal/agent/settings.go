package agent

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Settings says what belongs in a client's settings files. Package install does the editing.
type Settings struct {
	// Project returns the files of one project. Their paths are relative to the project, with slashes.
	Project func(*Client, Layout) []SettingsFile
	// User returns the files that apply to all of the user's projects. Their paths are absolute.
	// They grant no access to worktrees, since each project has its own root.
	User func(*Client) []SettingsFile
	// Next returns what the user must still do after the project's files have changed.
	Next func(Layout) string
	// Obstacles finds the user's settings that keep our entries from taking effect. It may be nil.
	// project is "" for the files of User.
	Obstacles func(project string) []string
	// PerCheckout names the file with our hooks, if the client reads it only from the checkout that it runs in.
	PerCheckout string
}

// SettingsFile is one file, and our entries in it. Only one of JSON, TOML and Script is set.
type SettingsFile struct {
	Path string
	JSON []JSONEntry
	TOML *TOMLEntries
	// Script is the whole text of a file that is ours alone. It begins with ScriptHeader.
	Script string
	// IsLocal marks a file that is never committed, and that repeats the hooks of the client's first file.
	// Each worktree has its own copy.
	IsLocal bool
}

// ScriptHeader tells a script of ours from another file of the same name.
const ScriptHeader = "// Written by git agent-wt."

// JSONEntry is one thing of ours in a JSON file. It is the member at Path, unless Element or HookMark is set.
// Then it is an element of the array at Path.
type JSONEntry struct {
	Path []string
	// Value is the entry as JSON.
	Value string
	// Element is the text of an entry that is a string.
	Element string
	// HookMark is set for a group of hooks. A hook is ours if its command contains this text.
	HookMark string
	// IsExclusive is for an element that does harm beside other elements.
	IsExclusive bool
	// IsGrant marks the element that opens the whole root to the client.
	IsGrant bool
}

// TOMLEntries are our entries in a TOML file: the table of our MCP server, and the root in a list of directories.
type TOMLEntries struct {
	// Server is the text of the table [ServersKey.agent-wt].
	ServersKey, Server string
	// Outdated is a part of Server as an earlier release wrote it, and Current replaces it.
	Outdated, Current string
	// Root goes into the list RootsKey of the table RootsTable, unless it is empty.
	RootsTable, RootsKey, Root string
}

// ServerName is the name of our MCP server in every client's settings.
const ServerName = "agent-wt"

// The usual ways to declare our MCP server.
const (
	plainServer = `{"command": "git", "args": ["agent-wt", "mcp"]}`
	stdioServer = `{"type": "stdio", "command": "git", "args": ["agent-wt", "mcp"]}`
)

// server declares our MCP server in the object at key.
func server(key, declaration string) []JSONEntry {
	return []JSONEntry{{Path: []string{key, ServerName}, Value: declaration}}
}

// element adds a string to the array at path.
func element(text string, path ...string) []JSONEntry {
	return []JSONEntry{{Path: path, Value: Quote(text), Element: text}}
}

// grant adds the root to the array of directories at path. An empty root adds nothing.
func grant(root string, path ...string) []JSONEntry {
	if root == "" {
		return nil
	}
	return []JSONEntry{{Path: path, Value: Quote(root), Element: root, IsGrant: true}}
}

// Quote spells a string for JSON. The result is valid TOML too.
func Quote(text string) string { return string(hujson.String(text)) }

// Layout is where a project and its worktrees are.
type Layout struct{ Project, Root string }

// absoluteRoot returns the root for a grant of access. It is "" for a root inside the project, which needs no grant.
func (l Layout) absoluteRoot() string {
	if disk.Within(l.Project, l.Root) {
		return ""
	}
	return l.Root
}

// rootFrom is like absoluteRoot, but spells a root near the project relative to the project's directory dir.
// A committed file then suits every clone.
func (l Layout) rootFrom(dir string) string {
	relative, err := filepath.Rel(filepath.Join(l.Project, dir), l.Root)
	if err != nil || l.absoluteRoot() == "" || !disk.Within(filepath.Dir(l.Project), l.Root) {
		return l.absoluteRoot()
	}
	return filepath.ToSlash(relative)
}

// userDir returns the directory that an environment variable names, or else the fallback, in which ~ is the home.
func userDir(variable, fallback string) string {
	return cmp.Or(os.Getenv(variable), disk.ExpandHome(fallback))
}
