package agent

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// The clients that have hooks.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Gemini     = "gemini"
	Opencode   = "opencode"
)

// Plugin is what opencode has in place of hooks.
//
//go:embed opencode.js
var Plugin string

// Events lists those of a client's hooks that tell what its agent is doing.
func Events(client string) []string {
	switch client {
	case ClaudeCode:
		return []string{"UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SubagentStop", "SessionEnd"}
	case Codex:
		return []string{"UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop", "Interrupt"}
	case Gemini:
		return []string{"BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent"}
	}
	return nil
}

// HookCommand always succeeds: settings get committed, a teammate may have an older release or none, and exit 2 would block their agent.
func HookCommand(client string) string {
	return "git-agent-wt event " + client + " 2>/dev/null || true"
}

// HookGroup is our element in the list of one event.
func HookGroup(client string) string {
	return `{"hooks": [{"type": "command", "command": "` + HookCommand(client) + `"}]}`
}

func hookSettings(client string) []byte {
	var members []string
	for _, event := range Events(client) {
		members = append(members, fmt.Sprintf("\n  %q: [%s]", event, HookGroup(client)))
	}
	return []byte(`{"hooks": {` + strings.Join(members, ",") + "\n}}\n")
}

// TurnHooksOn readies a client's hooks for one run in a worktree, and returns what {hooks} stands for. dir is where we may keep files.
func TurnHooksOn(client, dir, top string) (string, error) {
	switch client {
	case ClaudeCode:
		file := filepath.Join(dir, "claude-code.json")
		return file, disk.WriteAtomic(file, hookSettings(client))
	case Codex:
		return codexHooks(), nil
	case Gemini:
		file := filepath.Join(dir, "gemini-policy.toml")
		return file, errors.Join(disk.WriteAtomic(file, []byte(geminiPolicy)), placeIgnored(top, GeminiSettings, hookSettings(client)))
	case Opencode:
		file := filepath.Join(dir, "opencode.js")
		link := url.URL{Scheme: "file", Path: filepath.ToSlash(file)}
		return fmt.Sprintf(`{"plugin": [%q]}`, link.String()), disk.WriteAtomic(file, []byte(Plugin))
	}
	return "", nil
}

// geminiPolicy lets it commit. The lowest priority leaves the user's own rules in force.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = ["git add", "git commit", "git status", "git diff", "git log"]
decision = "allow"
priority = 0
`

// codexHooks is a setting with our hooks. Codex runs only hooks whose hash is approved, so it also approves these, and no others.
func codexHooks() string {
	var lists, approvals []string
	for _, event := range Events(Codex) {
		seconds := 30
		if event == "Interrupt" { // the most that Codex allows there
			seconds = 3
		}
		name := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(event, "_$0"))
		identity := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`, name, HookCommand(Codex), seconds)
		lists = append(lists, fmt.Sprintf(`%s=[{hooks=[{type="command",command=%q,timeout=%d}]}]`, event, HookCommand(Codex), seconds))
		approvals = append(approvals, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%s"}`, name, disk.TextDigest(identity)))
	}
	return fmt.Sprintf("hooks={%s,state={%s}}", strings.Join(lists, ","), strings.Join(approvals, ","))
}

// The files that a client reads from the checkout that it runs in, and from no other.
const (
	GeminiSettings = ".gemini/settings.json"
	OpencodePlugin = ".opencode/plugins/agent-wt.js"
)

// HasHooks reports whether a settings file has ours.
func HasHooks(file string) bool {
	data, _ := disk.ReadLimited(file) // one that cannot be read has none
	return bytes.Contains(data, []byte("git-agent-wt"))
}

// ShareHooks gives a worktree those files where the main checkout has our hooks in them, and has not committed them.
func ShareHooks(main, top string) error {
	for _, name := range []string{GeminiSettings, OpencodePlugin} {
		if file := filepath.Join(main, name); main != "" && HasHooks(file) {
			data, err := disk.ReadLimited(file)
			if err == nil {
				err = placeIgnored(top, name, data)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// placeIgnored writes a file that the worktree lacks, with a .gitignore beside it that hides both.
func placeIgnored(top, name string, data []byte) error {
	file := filepath.Join(top, name)
	ignore := filepath.Join(filepath.Dir(file), ".gitignore")
	if top == "" || disk.Exists(file) || disk.Exists(ignore) || disk.Obstructed(top, name) {
		return nil
	}
	if err := disk.WriteAtomic(ignore, []byte("/.gitignore\n/"+filepath.Base(file)+"\n")); err != nil {
		return err
	}
	return disk.WriteAtomic(file, data)
}
