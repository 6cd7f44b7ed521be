package workspace

import (
	"context"
	"errors"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Recipe is how a checkout of those directories would be written now.
func (w *Workspace) Recipe(sparse []string) *checkout.Recipe {
	return checkout.CurrentRecipe(w.Repo.CommonDir, w.GitConfig, w.Cone(sparse))
}

// Cone adds the hooks directory to a sparse checkout's, since hooks outside the cone would silently stop.
func (w *Workspace) Cone(sparse []string) []string {
	hooksDir, _, _ := strings.Cut(hooks.InTree(w.GitConfig), "/_") // husky's scripts lie beside its ignored _
	if len(sparse) == 0 || hooksDir == "" {
		return lists.Sorted(sparse)
	}
	return lists.Sorted(sparse, []string{hooksDir})
}

// EnableWorktreeConfig first moves the settings that are the main checkout's
// alone. Left in the shared file, core.bare would turn every worktree bare.
func (w *Workspace) EnableWorktreeConfig(ctx context.Context) error {
	if w.GitConfig.Bool("extensions.worktreeconfig") {
		return nil
	}
	return w.ChangeShared(ctx, func(g gitcmd.Git) error {
		shared := g.ConfigAt(gitdir.ConfigFile(w.Repo.CommonDir))
		own := g.ConfigAt(gitdir.WorktreeConfigFile(w.Repo.CommonDir))
		var moved git.Config
		for _, key := range []string{"core.bare", "core.worktree"} {
			if value, _ := shared.Get(ctx, key); value != "" && value != "false" {
				if err := own.Set(ctx, key, value); err != nil {
					return err
				}
				moved = append(moved, git.Setting{Key: key, Value: value})
			}
		}
		if err := shared.Set(ctx, "extensions.worktreeConfig", "true"); err != nil {
			return err
		}
		var err error
		for _, setting := range moved {
			err = errors.Join(err, shared.Unset(ctx, setting.Key, setting.Value))
		}
		return err
	})
}
