package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Recipe describes how a checkout would be written now. sparse lists its directories, if it is sparse.
func (w *Workspace) Recipe(sparse []string) *checkout.Recipe {
	return checkout.CurrentRecipe(w.Repo.CommonDir, w.GitConfig, w.Cone(sparse))
}

// WorktreeRecipe is Recipe for a worktree or a spare, which is as sparse as the main checkout unless it has
// directories of its own.
func (w *Workspace) WorktreeRecipe(sparse []string) *checkout.Recipe {
	recipe := w.Recipe(sparse)
	if recipe != nil && len(sparse) == 0 {
		recipe.Inherited = w.MainPatterns()
	}
	return recipe
}

// MainPatterns returns the rules of the main checkout, if it is sparse.
func (w *Workspace) MainPatterns() gitcmd.Patterns {
	if w.Main == "" || !w.GitConfig.Bool("core.sparsecheckout") {
		return gitcmd.Patterns{}
	}
	return w.PatternsIn(w.Repo.CommonDir)
}

// PatternsIn returns the rules in the git dir of the main checkout, or of a worktree that has inherited them.
func (w *Workspace) PatternsIn(gitDir string) gitcmd.Patterns {
	text, err := os.ReadFile(gitdir.SparsePatterns(gitDir))
	if err != nil { // git, too, checks out everything then
		return gitcmd.Patterns{}
	}
	// An empty file selects nothing, and so does a blank line.
	return gitcmd.Patterns{Text: cmp.Or(string(text), "\n"), IsCone: w.GitConfig.Bool("core.sparsecheckoutcone")}
}

// Cone returns the directories of a sparse checkout. It adds the hooks directory, because git would silently
// skip hooks outside the cone.
func (w *Workspace) Cone(sparse []string) []string {
	hooksDir, _, _ := strings.Cut(hooks.InTree(w.GitConfig), "/_") // husky's scripts are in the parent of .husky/_
	if len(sparse) == 0 || hooksDir == "" {
		return lists.Sorted(sparse)
	}
	return lists.Sorted(sparse, []string{hooksDir})
}

// EnableWorktreeConfig turns on extensions.worktreeConfig. It moves core.bare and core.worktree to the main
// checkout's own file, because in the shared file they would apply to every worktree.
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
