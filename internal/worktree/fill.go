package worktree

import (
	"context"
	"errors"
	"time"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// sparseDirs checks that each directory exists: git accepts a mistyped one.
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
	if err := configure(ctx, w, wt); err != nil {
		return err
	}
	to := pool.Destination{Path: wt.Path, GitDir: wt.GitDir, Commit: wt.StartCommit, Recipe: w.Recipe(wt.Sparse), Untrusted: wt.PR != 0}
	added.Source = FromSpare
	if wantsPrepared && wt.PR == 0 && len(w.Settings.Hooks.Prepare) > 0 {
		err = claimPrepared(ctx, w, added, to)
	}
	if err == nil && wt.Prepared == nil {
		added.Source, err = claimOrCheckOut(ctx, w, to)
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

// configure sets what a checkout depends on in the worktree's own git dir.
func configure(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	var own git.Config
	if dir := hooks.OutOfTree(w.GitConfig, w.Main); dir != "" {
		own = append(own, git.Setting{Key: "core.hooksPath", Value: dir})
	}
	if gitdir.HasCryptKeys(w.Repo.CommonDir) && wt.Untrusted {
		own = append(own, withoutDecryption(w.GitConfig)...)
	} else if gitdir.HasCryptKeys(w.Repo.CommonDir) {
		if err := gitdir.LinkCryptKeys(wt.GitDir); err != nil {
			return err
		}
	}
	if len(wt.Sparse) > 0 || len(own) > 0 {
		if err := w.EnableWorktreeConfig(ctx); err != nil {
			return err
		}
	}
	for _, setting := range own {
		if err := wt.Git().WorktreeConfig().Set(ctx, setting.Key, setting.Value); err != nil {
			return err
		}
	}
	return wt.Git().Writer(w.GitConfig).SetCone(ctx, w.Cone(wt.Sparse))
}

// claimOrCheckOut makes large checkouts take turns: side by side, all would end as late as the last.
func claimOrCheckOut(ctx context.Context, w *workspace.Workspace, to pool.Destination) (Source, error) {
	spares := pool.Of(w)
	if claimed, err := spares.Claim(ctx, to); claimed || err != nil {
		return FromSpare, err
	}
	if checkout.IsLarge(w.Repo.CommonDir) && (to.Recipe == nil || len(to.Recipe.Sparse) == 0) {
		unlock, _ := w.Store.TryLock(store.CheckoutLock)
		if unlock == nil {
			w.Note("waiting for another checkout, since no spare is left; a higher pool.max than %d keeps more of them", w.Settings.Pool.Max)
			// One that hangs in a filter must not stop the others for ever.
			limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
			unlock, _ = w.Store.Lock(limited, store.CheckoutLock)
			cancel()
		}
		if unlock != nil {
			defer unlock()
		}
	}
	writer := gitcmd.Checkout(to.Path, to.GitDir).Writer(w.GitConfig)
	return FromCheckout, checkout.Write(ctx, writer, to.Commit, to.Recipe, spares.Checkouts(), w.Progress)
}
