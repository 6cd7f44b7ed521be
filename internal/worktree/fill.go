package worktree

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// sparseDirs returns the directories of a sparse checkout.
// It checks that each exists, since git accepts a mistyped one.
func sparseDirs(ctx context.Context, w *workspace.Workspace, asked []string, commit string) ([]string, error) {
	origin := "--sparse"
	if len(asked) == 0 {
		asked, origin = w.Settings.Setup.Sparse, "setup.sparse, or Claude Code's worktree.sparsePaths,"
	}
	found, err := w.Git().TreeDirs(ctx, commit, asked)
	if missing := lists.Except(asked, found); err == nil && len(missing) > 0 {
		return nil, fault.New(fault.Usage, "the sparse directory %q does not exist in %.12s", missing[0], commit).
			Try("%s takes directories of the base, relative to the top of the repository", origin)
	}
	return lists.Sorted(asked), err
}

// fill gives a registered worktree its files, from a spare where there is one.
func fill(ctx context.Context, w *workspace.Workspace, added *Added, wantsPrepared bool) (err error) {
	wt := added.Worktree
	tree := treeOf(wt)
	tree.Inherited = w.MainPatterns()
	if err := provision.Configure(ctx, w, tree); err != nil {
		return err
	}
	to := pool.Destination{Path: wt.Path, GitDir: wt.GitDir, Commit: wt.StartCommit, Untrusted: wt.PR != 0}
	to.Recipe = w.WorktreeRecipe(wt.Sparse)
	added.Source = FromSpare
	if wantsPrepared && wt.PR == 0 && len(w.Settings.Hooks.Prepare) > 0 {
		err = claimPrepared(ctx, w, added, to)
	}
	if err == nil && wt.Prepared == nil {
		var claimed bool
		if claimed, err = pool.Of(w).ClaimOrCheckOut(ctx, to); !claimed {
			added.Source = FromCheckout
		}
	}
	if err != nil {
		return err
	}
	_ = checkout.Take(wt.GitDir, wt.Path, wt.StartCommit, to.Recipe) // without it, the tree is just not recycled
	if err := gitdir.Unlock(wt.GitDir); err != nil {
		return err
	}
	if wt.Untrusted {
		return disableHooks(ctx, w, wt)
	}
	err = wt.Git().PostCheckout(ctx, w.Repo, w.GitConfig, w.Main, wt.StartCommit, w.Output)
	if err != nil && !errors.Is(err, context.Canceled) {
		w.Warn("git's post-checkout hook failed: %v", err)
		return nil
	}
	return err
}
