package agent

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// The words of the preset that depend on the user's settings.
const (
	// codexSandboxWord lets the agent edit in a project that Codex has not seen. It replaces a permission profile.
	codexSandboxWord = "--sandbox=workspace-write"
	// codexGitDirsWord lets the agent commit. Codex will not start with it where it may not write.
	codexGitDirsWord = "--add-dir={git-dirs}"
)

// prepareCodex leaves the choice of a sandbox to the user's settings, and opens git's directories only if that
// sandbox lets the agent write.
func prepareCodex(c *Client, l *Launch) error {
	settings, err := readCodexSettings(l)
	if err != nil {
		return err
	}
	l.Hooks = codexHooks(c, settings.words)
	if !settings.runsHooks() || slices.Contains(flagValues(l.Args, "--disable"), "hooks") {
		l.warn("your settings turn off Codex's hooks, so ours are off too, and the agent may not commit unasked")
		l.replaceWord(codexGitDirsWord)
	}
	if settings.trust == codexTrusted {
		if err := carryCodexRules(l); err != nil {
			return err
		}
		l.Args = slices.Concat(settings.carry(l), l.Args)
	}

	choice, isChosen := settings.sandbox()
	switch {
	case settings.trust == "" && !isChosen && settings.projectChoosesSandbox():
		// The project's choice applies as soon as the user answers Codex's question about trust.
		l.warn("Codex does not trust this project yet, so it may not commit; start codex in %s, and trust it", l.Main)
		l.replaceWord(codexSandboxWord)
		l.replaceWord(codexGitDirsWord)
	case settings.trust != "" || isChosen:
		l.replaceWord(codexSandboxWord)
	}
	if isChosen && len(l.GitDirs) > 0 && !settings.allowsCommits(choice, l) {
		l.warn("your Codex permissions (%s) hold, so the agent may not commit unasked", choice)
		l.replaceWord(codexGitDirsWord)
	}
	return nil
}

// codexPermissionKeys are the settings that limit an agent, each with the member that must not be handed on:
// relative paths would change their meaning, and a command line is no place for the values of variables.
var codexPermissionKeys = map[string]string{
	"approval_policy": "", "approvals_reviewer": "", "apps": "", "default_permissions": "", "features": "",
	"permissions": "", "sandbox_mode": "", "tools": "", "web_search": "",
	"sandbox_workspace_write": "writable_roots", "shell_environment_policy": "set",
}

// carry returns the words that give Codex the main checkout's permissions, where the worktree's differ.
// Codex reads a project's config.toml only from the checkout that it runs in.
func (s codexSettings) carry(l *Launch) (words []string) {
	_, wordsChoose := lastCodexChoice(s.words)
	for _, key := range slices.Sorted(maps.Keys(codexPermissionKeys)) {
		value := without(s.main.table[key], codexPermissionKeys[key])
		ownValue := without(s.own.table[key], codexPermissionKeys[key])
		isChoice := key == "sandbox_mode" || key == "default_permissions"
		if value == nil || isChoice && wordsChoose || reflect.DeepEqual(value, ownValue) {
			continue
		}
		words = append(words, "--config="+key+"="+inlineTOML(value))
	}
	servers := without(s.main.table["mcp_servers"], ServerName)
	if servers != nil && !reflect.DeepEqual(servers, without(s.own.table["mcp_servers"], ServerName)) {
		l.warn("the mcp_servers of %s do not apply in the worktree until they are committed",
			filepath.Join(l.Main, codexConfigFile))
	}
	return words
}

// carryCodexRules gives the worktree the main checkout's rules for commands, where it lacks them.
// Codex reads every file of the directory, and takes the strictest rule that matches.
func carryCodexRules(l *Launch) error {
	const dir, carried = ".codex/rules", ".codex/rules/agent-wt.rules"
	if l.Main == "" || l.Top == "" {
		return nil
	}
	var rules strings.Builder
	for _, name := range filesIn(filepath.Join(l.Main, dir), "*.rules") {
		text, err := disk.ReadText(filepath.Join(l.Main, dir, name))
		if err != nil {
			return err
		}
		if own, _ := disk.ReadText(filepath.Join(l.Top, dir, name)); own != text {
			rules.WriteString(text + "\n")
		}
	}
	file := filepath.Join(l.Top, carried)
	before, _ := disk.ReadText(file)
	if strings.HasPrefix(before, codexRulesHeader) && !disk.Obstructed(l.Top, carried) {
		return disk.WriteAtomic(file, []byte(codexRulesHeader+rules.String()))
	}
	if rules.Len() == 0 {
		return nil
	}
	if err := placeIgnored(l.Top, carried, []byte(codexRulesHeader+rules.String())); err != nil {
		return err
	}
	if after, _ := disk.ReadText(file); !strings.HasPrefix(after, codexRulesHeader) {
		return fault.New(fault.BadConfig, "the rules in %s would not hold in the worktree", filepath.Join(l.Main, dir)).
			Try("commit them, or move them to ~/.codex/rules")
	}
	return nil
}

const codexRulesHeader = "# The main checkout's rules. git agent-wt writes this file anew for each run.\n"

// codexHooks returns the value for --config that adds our hooks. That value replaces any hooks in the user's own
// words, so it repeats them first. Codex runs a hook only if its hash is approved, so the value also approves our
// hooks, and no others.
func codexHooks(c *Client, words []codexLayer) string {
	const identityFormat = `{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`
	hooks, approvals := tomlTable{}, tomlTable{}
	for _, word := range words {
		theirs, _ := word.table["hooks"].(tomlTable)
		maps.Copy(hooks, theirs)
		state, _ := theirs["state"].(tomlTable)
		maps.Copy(approvals, state)
	}
	innerCapital := regexp.MustCompile(`\B[A-Z]`)
	for _, hook := range c.Hooks {
		seconds := 30
		if hook.Event == "Interrupt" {
			seconds = 3 // the most that Codex allows for this event
		}
		groups := tomlArray(hooks[hook.Event])
		ours := tomlTable{"type": "command", "command": c.hookCommand(), "timeout": seconds}
		hooks[hook.Event] = append(groups, tomlTable{"hooks": []any{ours}})

		snakeCase := strings.ToLower(innerCapital.ReplaceAllString(hook.Event, "_$0"))
		identity := fmt.Sprintf(identityFormat, snakeCase, c.hookCommand(), seconds)
		key := fmt.Sprintf("/<session-flags>/config.toml:%s:%d:0", snakeCase, len(groups))
		approvals[key] = tomlTable{"trusted_hash": "sha256:" + disk.TextDigest(identity)}
	}
	hooks["state"] = approvals
	return "hooks=" + inlineTOML(hooks)
}
