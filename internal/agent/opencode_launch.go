package agent

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// opencodeVariable holds one document of settings, which overrides opencode's files.
const opencodeVariable = "OPENCODE_CONFIG_CONTENT"

// opencodeProjectSettings are a checkout's files of settings. A later one overrides an earlier one.
var opencodeProjectSettings = []string{
	"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc",
}

// prepareOpencode makes the value of opencodeVariable. It has the main checkout's rules that the worktree lacks,
// then the user's own value of the variable, and then our plugin.
func prepareOpencode(_ *Client, l *Launch) error {
	opencodePromptAsInput(l)
	settings, err := opencodeUnseenRules(l)
	if err != nil {
		return err
	}
	own, err := parseOpencode(os.Getenv(opencodeVariable))
	if err != nil {
		return fault.New(fault.BadConfig, "%s cannot be read: %w", opencodeVariable, err).Try("make it one JSON object")
	}
	overlay(settings, own)

	file := filepath.Join(l.FilesDir, "opencode.js")
	link := url.URL{Scheme: "file", Path: filepath.ToSlash(file)}
	plugins := &hujson.Array{}
	if listed := member(settings, "plugin"); listed != nil && listed.Value.Kind() == '[' {
		plugins = listed.Value.(*hujson.Array)
	}
	plugins.Elements = append(plugins.Elements, hujson.Value{Value: hujson.String(link.String())})
	overlay(settings, objectOf("plugin", plugins))
	l.Hooks = hujson.Value{Value: settings}.String()

	if l.hasFlag("--pure") || slices.Contains([]string{"1", "true"}, strings.ToLower(os.Getenv("OPENCODE_PURE"))) {
		l.warn("our hooks are off, because opencode loads no plugin in pure mode: %s", withoutHooks)
	}
	return disk.WriteAtomic(file, []byte(opencodePlugin))
}

// opencodePromptAsInput moves a headless prompt to standard input. In an argument, opencode would put a
// backslash before each quote.
func opencodePromptAsInput(l *Launch) {
	words := l.words()
	last := len(words) - 1
	if l.IsInteractive || last < 1 || !slices.Contains(words, "run") || words[last-1] != "--" || !hasPrompt(words[last]) {
		return
	}
	l.Input = strings.NewReplacer("{notice}", l.Notice, "{prompt}", l.Prompt).Replace(words[last])
	l.Prompt = ""
}

// opencodeUnseenRules returns the rules of the main checkout's settings, unless the worktree has the same files.
func opencodeUnseenRules(l *Launch) (*hujson.Object, error) {
	rules := &hujson.Object{}
	opencodeWarnOfUnseenAgents(l)
	if !slices.ContainsFunc(opencodeProjectSettings, l.differsInMain) {
		return rules, nil
	}
	for _, name := range opencodeProjectSettings {
		file := filepath.Join(l.Main, name)
		text, err := disk.ReadText(file)
		if err != nil {
			return nil, err
		}
		settings, err := parseOpencode(text)
		if err != nil {
			return nil, fault.New(fault.BadConfig, "the permissions in %s cannot be read: %w", file, err).
				Try("fix that file, and run the command again")
		}
		overlay(rules, settings)
	}
	keepMembers(rules, "permission", "tools", "agent", "default_agent", "share", "disabled_providers", "enabled_providers")
	if agents := objectAt(rules, "agent"); agents != nil {
		for _, one := range agents.Members {
			if settings, ok := one.Value.Value.(*hujson.Object); ok {
				keepMembers(settings, "permission", "tools", "disable", "mode")
			}
		}
	}
	// The last rule that matches decides, and merging with the worktree's own file may change their order.
	isInWorktree := func(name string) bool { return disk.Exists(filepath.Join(l.Top, name)) }
	if !slices.ContainsFunc(opencodeProjectSettings, isInWorktree) {
		return rules, nil
	}
	if dropAllows(rules) {
		l.warn("opencode's settings differ in the main checkout: " +
			"their deny and ask rules apply here too, and their allow rules do not")
	}
	return rules, nil
}

// opencodeWarnOfUnseenAgents names the main checkout's agent files and plugins that the worktree lacks.
// They may hold rules, and no setting can stand in for them.
func opencodeWarnOfUnseenAgents(l *Launch) {
	if l.Main == "" {
		return
	}
	for _, pattern := range []string{".opencode/agent*/*.md", ".opencode/mode*/*.md", ".opencode/plugin*/*.[jt]s"} {
		for _, name := range filesIn(l.Main, pattern) {
			if name != opencodePluginFile && l.differsInMain(name) {
				l.warn("the main checkout's %s does not apply in the worktree; "+
					"commit it, or list it in .worktreeinclude", name)
			}
		}
	}
}

// parseOpencode reads a document of settings. It keeps the order of the members, on which the rules depend.
func parseOpencode(text string) (*hujson.Object, error) {
	if strings.TrimSpace(text) == "" {
		return &hujson.Object{}, nil
	}
	if _, err := decodeJSONC[struct{}](text); err != nil {
		return nil, err
	}
	value, err := parseJSONC(text)
	if err != nil {
		return nil, err
	}
	settings, ok := value.Value.(*hujson.Object)
	if !ok { // the document is null
		return &hujson.Object{}, nil
	}
	// One action for every tool is short for a rule with the pattern *, and must merge as that.
	if permission := member(settings, "permission"); permission != nil && permission.Value.Kind() == '"' {
		permission.Value = objectOf("*", permission.Value)
	}
	return settings, nil
}

// dropAllows takes out every rule that allows, at any depth, and reports whether there was one.
func dropAllows(rules *hujson.Object) (found bool) {
	rules.Members = slices.DeleteFunc(rules.Members, func(m hujson.ObjectMember) bool {
		if inner, ok := m.Value.Value.(*hujson.Object); ok {
			found = dropAllows(inner) || found
			return len(inner.Members) == 0
		}
		allows := m.Value.String() == `"allow"` || m.Value.String() == "true" && nameOf(m) != "disable"
		found = found || allows
		return allows
	})
	return found
}

// opencodeObstacles finds the settings that keep what install has written from taking effect.
func opencodeObstacles(project string) (obstacles []string) {
	type switches struct {
		MCP map[string]struct{ Enabled *bool }
	}
	dir := project
	if project == "" {
		dir = opencodeUserDir()
	}
	file := filepath.Join(dir, opencodeSettings(dir))
	settings, _ := readJSONC[switches](file) // install has reported a file that cannot be read
	if enabled := settings.MCP[ServerName].Enabled; enabled != nil && !*enabled {
		obstacles = append(obstacles, "the MCP server is off, because "+file+" disables it")
	}
	if project != "" && os.Getenv("OPENCODE_DISABLE_PROJECT_CONFIG") != "" {
		obstacles = append(obstacles, "opencode ignores these files while OPENCODE_DISABLE_PROJECT_CONFIG is set")
	}
	return obstacles
}
