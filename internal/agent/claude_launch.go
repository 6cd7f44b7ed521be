package agent

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// The words of Claude Code's preset that a launch may have to change.
const (
	claudeHooksWord  = "--settings={hooks}"
	claudeNoticeWord = "--append-system-prompt={notice}"
	// claudeOwnWorkWord allows edits and commits. In a flag, /** is everything below the starting directory.
	// git diff and git log need no rule, and with one their --output could write anywhere.
	claudeOwnWorkWord = "--allowedTools=Edit(/**),Bash(git add:*),Bash(git commit:*)"
)

func prepareClaude(c *Client, l *Launch) error {
	if err := claudeJoinSystemPrompts(l); err != nil {
		return err
	}
	layers, err := claudeLayers(l)
	if err != nil {
		return err
	}
	claudeKeepMode(l, layers)
	if file := layers.disablingHooks(); file != "" {
		l.warn("our hooks are off, because %s sets disableAllHooks: %s", file, withoutHooks)
	} else if l.hasFlag("--bare", "--safe-mode") {
		l.warn("our hooks are off, because your flags turn all hooks off: %s", withoutHooks)
	}

	settings := layers.unseenRestrictions(l.Top)
	for _, hook := range c.Hooks {
		settings.Hooks[hook.Event] = append(settings.Hooks[hook.Event], json.RawMessage(hookGroup(c.hookCommand())))
	}
	if l.hasFlag("--settings") && slices.Contains(l.words(), claudeHooksWord) {
		return claudeAsPlugin(l, settings)
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	l.Hooks = filepath.Join(l.FilesDir, "claude-code-"+disk.TextDigest(string(data))[:16]+".json")
	return disk.WriteAtomic(l.Hooks, data)
}

// claudeJoinSystemPrompts puts the user's addition to the system prompt after our notice.
// Claude Code would take only one of the two.
func claudeJoinSystemPrompts(l *Launch) error {
	if !slices.Contains(l.words(), claudeNoticeWord) {
		return nil
	}
	if texts := l.takeFlag("--append-system-prompt"); len(texts) > 0 {
		l.Notice += "\n\n" + texts[len(texts)-1]
	}
	if files := l.takeFlag("--append-system-prompt-file"); len(files) > 0 {
		text, err := disk.ReadLimited(disk.From(l.Cwd, files[len(files)-1]))
		if err != nil {
			return fault.New(fault.Usage, "--append-system-prompt-file: %w", err).Try("give the file's absolute path")
		}
		l.Notice += "\n\n" + string(text)
	}
	return nil
}

// claudeKeepMode keeps the user's permission mode in force. It withdraws our grant where that mode forbids
// unasked edits, and where the agent has no worktree of its own.
func claudeKeepMode(l *Launch, layers claudeStack) {
	mode, isUnseen := layers.mode()
	if chosen := flagValues(l.Args, "--permission-mode"); len(chosen) > 0 {
		mode = chosen[len(chosen)-1]
	} else if isUnseen && mode != "auto" && mode != "bypassPermissions" { // a project may not choose these two
		l.Args = slices.Concat([]string{"--permission-mode=" + mode}, l.Args)
	}
	if !slices.Contains(l.words(), claudeOwnWorkWord) {
		return
	}
	switch {
	case l.Top == "" || !disk.Holds(l.Top, l.Cwd):
		l.warn("the agent gets no right to edit or commit from us, because it does not start in a worktree of its own")
	case mode == "plan" || mode == "dontAsk":
		l.warn("the agent gets no right to edit or commit from us, because your permission mode is %s", mode)
	default:
		claudeAcceptEdits(l, layers, mode)
		return
	}
	l.replaceWord(claudeOwnWorkWord)
}

// claudeAcceptEdits adds the mode acceptEdits, which also allows mkdir, mv and rm in the worktree. It adds nothing if
// the user has chosen a mode, or has opened other directories, where the mode would apply too.
// It is for headless runs only. In a terminal Claude Code starts in auto mode, and acceptEdits would end its checks.
func claudeAcceptEdits(l *Launch, layers claudeStack, mode string) {
	words := slices.Concat(l.words(), l.Args)
	choosesMode := mode != "" || l.hasFlag("--dangerously-skip-permissions", "--agent")
	opensMore := layers.opensOtherDirectories() || len(flagValues(words, "--add-dir")) > 0 ||
		slices.ContainsFunc(l.Args, hasEditRule)
	if !l.IsInteractive && !l.HadTerminal && !choosesMode && !opensMore {
		l.replaceWord(claudeOwnWorkWord, "--permission-mode=acceptEdits", claudeOwnWorkWord)
	}
}

// claudeAsPlugin hands over our settings when the user passes --settings, since Claude Code reads that flag only once.
// A plugin carries the hooks, and flags carry the rules. No flag makes Claude Code ask, so ask rules become deny rules.
func claudeAsPlugin(l *Launch, settings claudeSettings) error {
	hooks, err := json.Marshal(claudeSettings{Hooks: settings.Hooks})
	if err != nil {
		return err
	}
	dir := filepath.Join(l.FilesDir, "claude-code-"+disk.TextDigest(string(hooks))[:16])
	if err := disk.WriteAtomic(filepath.Join(dir, "hooks", "hooks.json"), hooks); err != nil {
		return err
	}
	manifest := `{"name": "` + ServerName + `"}`
	if err := disk.WriteAtomic(filepath.Join(dir, ".claude-plugin", "plugin.json"), []byte(manifest)); err != nil {
		return err
	}
	words := []string{"--plugin-dir=" + dir}
	if rules := slices.Concat(settings.Permissions.Deny, settings.Permissions.Ask); len(rules) > 0 {
		words = append(words, "--disallowedTools="+strings.Join(rules, ","))
	}
	l.replaceWord(claudeHooksWord, words...)
	if settings.Sandbox != nil {
		const problem = "the main checkout's uncommitted sandbox settings cannot be combined with --settings"
		return fault.New(fault.BadConfig, problem).Try("commit them, or leave out --settings")
	}
	return nil
}
