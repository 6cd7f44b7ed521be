package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

const (
	includeFile    = ".worktreeinclude"
	claudeSettings = config.ClaudeLocalSettings
)

// dependencyDirs hold installed packages or a build's output, so a change in one is not work.
var dependencyDirs = []string{
	"node_modules", ".venv", "venv", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox",
	"_build", "deps", "target", ".build", "Pods", "DerivedData", ".gradle", ".dart_tool", ".terraform",
	".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".vite", ".cache",
}

func (r *run) included(ctx context.Context) error {
	paths, err := r.worktreeInclude(ctx)
	if err != nil {
		return err
	}
	if disk.Exists(filepath.Join(r.Main, claudeSettings)) && !slices.Contains(paths, claudeSettings) {
		paths = append(paths, claudeSettings)
	}
	wanted := make([]entry, len(paths))
	for i, path := range paths {
		wanted[i].path = path
		for dir := range parents(path) {
			if slices.Contains(dependencyDirs, filepath.Base(dir)) {
				wanted[i].partOf = dir
				break
			}
		}
	}
	return r.copyIn(ctx, wanted)
}

// worktreeInclude returns the files that .worktreeinclude selects and git
// ignores. Git does all matching; we only choose where it has to look.
func (r *run) worktreeInclude(ctx context.Context) ([]string, error) {
	text, err := disk.ReadText(filepath.Join(r.Main, includeFile))
	var patterns, anchored, withoutBare []string
	for line := range strings.SplitSeq(text, "\n") {
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#':
		case line[0] == '!':
			withoutBare = append(withoutBare, line)
		case segments(line) == nil:
			patterns = append(patterns, line)
		default:
			patterns = append(patterns, line)
			anchored = append(anchored, line)
			withoutBare = append(withoutBare, line)
		}
	}
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	m, err := r.newMatcher()
	defer os.RemoveAll(m.dir)
	if err != nil {
		return nil, err
	}
	if err := m.use(withoutBare...); err != nil {
		return nil, err
	}
	selected, err := r.matchInside(ctx, m, r.placesFor(anchored))
	if err != nil {
		return nil, err
	}
	if len(anchored) < len(patterns) {
		if err := m.use(text); err != nil {
			return nil, err
		}
		more, err := r.matchCollapsed(ctx, m)
		if err != nil {
			return nil, err
		}
		selected = append(selected, more...)
	}
	selected = lists.Sorted(selected)
	return selected, r.reportUnused(ctx, m, patterns, selected)
}

// matchCollapsed finds the ignored files that match patterns without a slash. It does not search a wholly
// ignored directory, unless the directory itself matches.
func (r *run) matchCollapsed(ctx context.Context, m matcher) ([]string, error) {
	entries, err := r.main.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	matched, err := m.client.CheckIgnore(ctx, entries)
	if err != nil {
		return nil, err
	}
	var files, dirs []string
	for _, entry := range matched {
		if dir, isDir := strings.CutSuffix(entry, "/"); isDir {
			dirs = append(dirs, dir)
		} else {
			files = append(files, entry)
		}
	}
	inside, err := r.matchInside(ctx, m, dirs)
	return append(files, inside...), err
}

// matchInside returns the ignored files at or below places that match the patterns.
func (r *run) matchInside(ctx context.Context, m matcher, places []string) ([]string, error) {
	selected, err := r.main.UntrackedMatching(ctx, m.file, lists.Sorted(places))
	if err != nil {
		return nil, err
	}
	// A name that ends in a slash is a repository of its own.
	return r.main.CheckIgnore(ctx, slices.DeleteFunc(selected, func(path string) bool { return strings.HasSuffix(path, "/") }))
}

// matcher lets git match paths against our patterns alone. It is an empty repository with no other ignore rules.
type matcher struct {
	dir, file string
	client    gitcmd.Git
}

func (r *run) newMatcher() (matcher, error) {
	dir, err := os.MkdirTemp("", "agent-wt-")
	if err != nil {
		return matcher{}, err
	}
	m := matcher{dir: dir, file: filepath.Join(dir, "patterns")}
	top := filepath.Join(dir, "empty")
	gitDir := filepath.Join(dir, "git")
	m.client = gitcmd.Checkout(top, gitDir).WithExcludesFile(m.file, r.Config.Bool("core.ignorecase"))
	return m, errors.Join(os.Mkdir(top, 0o700), gitdir.InitMinimal(gitDir))
}

func (m matcher) use(patterns ...string) error {
	return os.WriteFile(m.file, []byte(strings.Join(patterns, "\n")+"\n"), 0o600)
}

// reportUnused warns of patterns that select nothing.
func (r *run) reportUnused(ctx context.Context, m matcher, patterns, selected []string) error {
	// Git names only the last pattern that matches a file. So drop the patterns that it named, and ask again.
	const mostRounds = 8
	for unused, round := patterns, 0; len(unused) > 0 && round < mostRounds; round++ {
		if err := m.use(unused...); err != nil {
			return err
		}
		rules, err := m.client.IgnoreRules(ctx, selected)
		if err != nil {
			return err
		}
		used := map[string]bool{}
		for _, rule := range rules {
			used[strings.TrimRight(rule.Pattern, " ")] = true
		}
		before := len(unused)
		unused = slices.DeleteFunc(unused, func(pattern string) bool { return used[strings.TrimRight(pattern, " ")] })
		if len(unused) == before {
			r.warn("%s: no ignored file matches %s", includeFile, phrase.Few(unused))
			break
		}
	}
	return nil
}
