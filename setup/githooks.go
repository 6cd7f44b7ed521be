package setup

import (
	"context"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// gitHooks copies the untracked files of a relative core.hooksPath, such as husky's .husky/_. Without them
// git would silently run no hook in the worktree.
func (r *run) gitHooks(ctx context.Context) error {
	dir := hooks.InTree(r.Config)
	if dir == "" || !disk.IsDir(filepath.Join(r.Main, dir)) || disk.Obstructed(r.Main, dir) || disk.Obstructed(r.Path, dir) {
		return nil
	}
	visible, err := r.place(ctx, []entry{{path: dir}})
	if err != nil || len(visible) == 0 {
		return err
	}
	// Git would not ignore copies of these hooks. A link to their directory can be ignored, so try that.
	if !disk.Exists(filepath.Join(r.Path, dir)) {
		if linked, err := r.link(ctx, dir); err != nil || linked {
			return err
		}
	}
	r.warn("git hooks that the worktree lacks: %s; commit them to its base, or add them to .gitignore", phrase.Few(visible))
	return nil
}
