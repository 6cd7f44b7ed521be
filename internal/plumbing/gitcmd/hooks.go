package gitcmd

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// RunHook runs one of git's hooks, if there is one, and shows what it prints.
func (g Git) RunHook(ctx context.Context, output io.Writer, name string, args ...string) error {
	command := append([]string{"hook", "run", "--ignore-missing", name, "--"}, args...)
	return g.Unpinned().stream(ctx, git.Streams{Stdout: output, Stderr: output}, command...)
}

// PostCheckout runs git's post-checkout hook in a new worktree. Like git worktree add in the main checkout,
// it runs the main checkout's hook, and passes the same arguments.
func (g Git) PostCheckout(ctx context.Context, repo git.Repo, config git.Config, main, commit string, output io.Writer) error {
	top := cmp.Or(main, g.Dir)
	if !HasHook(repo, config, top, "post-checkout") {
		return nil
	}
	if dir := config.Get("core.hookspath"); IsRelativePath(dir) {
		g = g.WithHooksIn(filepath.Join(top, dir))
	}
	return g.RunHook(ctx, output, "post-checkout", strings.Repeat("0", len(commit)), commit, "1")
}

// HasHook reports whether git would run one of these hooks in the checkout at top.
func HasHook(repo git.Repo, config git.Config, top string, names ...string) bool {
	for _, setting := range config {
		isEvent := strings.HasPrefix(setting.Key, "hook.") && strings.HasSuffix(setting.Key, ".event")
		if isEvent && slices.Contains(names, setting.Value) {
			return true
		}
	}
	dir := HooksDir(repo, config, top)
	return strings.Contains(dir, "%(prefix)") ||
		slices.ContainsFunc(names, func(name string) bool { return disk.Exists(filepath.Join(dir, name)) })
}

// HooksDir is where git looks for the hooks of the checkout at top.
func HooksDir(repo git.Repo, config git.Config, top string) string {
	return disk.From(top, cmp.Or(disk.ExpandHome(config.Get("core.hookspath")), gitdir.Hooks(repo.CommonDir)))
}
