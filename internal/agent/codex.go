package agent

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Codex is OpenAI's Codex CLI.
var Codex = &Client{
	Name:       "codex",
	PresetName: "codex",
	Preset: config.Agent{
		Command: []string{"codex"},
		Interactive: []string{
			"--no-daemon", "--sandbox=workspace-write", "--add-dir={git-dirs}", "--config={hooks}",
			"{args}", "--", "{notice}\n\n{prompt}",
		},
		Headless: []string{
			"exec", "--sandbox=workspace-write", "--add-dir={git-dirs}", "--config={hooks}",
			"{args}", "--", "{notice}\n\n{prompt}",
		},
		ResumeInteractive: []string{
			"resume", "--no-daemon", "--sandbox=workspace-write", "--add-dir={git-dirs}", "--config={hooks}",
			"{args}", "--", "{session}", "{prompt}",
		},
		ResumeHeadless: []string{
			"exec", "--sandbox=workspace-write", "--add-dir={git-dirs}", "--config={hooks}",
			"{args}", "resume", "--", "{session}", "{prompt}",
		},
	},
	Hooks: []Hook{
		{Event: "UserPromptSubmit", read: working},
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
	turnHooksOn: codexHooksOn,
	refusal:     claudeRefusal, // Codex has the same format
	readEnding:  codexEnding,
}

// codexHooksOn returns our hooks as a value for --config. Codex runs a hook only if its hash is approved,
// so the value also approves our hooks, and no others.
func codexHooksOn(c *Client, _, _ string) (RunHooks, error) {
	const (
		listFormat     = `%s=[{hooks=[{type="command",command=%q,timeout=%d}]}]`
		identityFormat = `{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`
		approvalFormat = `"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%s"}`
	)
	innerCapital := regexp.MustCompile(`\B[A-Z]`)
	var lists, approvals []string
	for _, hook := range c.Hooks {
		seconds := 30
		if hook.Event == "Interrupt" {
			seconds = 3 // the most that Codex allows for this event
		}
		snakeCase := strings.ToLower(innerCapital.ReplaceAllString(hook.Event, "_$0"))
		identity := fmt.Sprintf(identityFormat, snakeCase, c.hookCommand(), seconds)
		lists = append(lists, fmt.Sprintf(listFormat, hook.Event, c.hookCommand(), seconds))
		approvals = append(approvals, fmt.Sprintf(approvalFormat, snakeCase, disk.TextDigest(identity)))
	}
	setting := fmt.Sprintf("hooks={%s,state={%s}}", strings.Join(lists, ","), strings.Join(approvals, ","))
	return RunHooks{Argument: setting}, nil
}

func codexProjectFiles(c *Client, l Layout) []SettingsFile {
	return []SettingsFile{
		{Path: ".codex/config.toml", TOML: codexConfig(l.rootFrom(".codex"))},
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
