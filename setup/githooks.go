package setup

import (
	"context"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// gitHooks brings what the checkout lacks of a relative hooks path, such as
// husky's .husky/_. Without it git would run no hook, and say nothing.
func (r *run) gitHooks(ctx context.Context) error {
	dir := hooks.InTree(r.Config)
	if dir == "" || !disk.IsDir(filepath.Join(r.Main, dir)) || disk.Obstructed(r.Main, dir) || disk.Obstructed(r.Path, dir) {
		return nil
	}
	visible, err := r.place(ctx, []entry{{path: dir}})
	if err != nil || len(visible) == 0 {
		return err
	}
	// Copies of these could be committed, but a link to their whole directory can be hidden.
	if !disk.Exists(filepath.Join(r.Path, dir)) {
		if linked, err := r.link(ctx, dir); err != nil || linked {
			return err
		}
	}
	r.warn("git hooks that the worktree lacks: %s; commit them to its base, or add them to .gitignore", phrase.Few(visible))
	return nil
}
