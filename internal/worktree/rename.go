package worktree

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// FollowRenames records the new names of a worktree's branch and of its target, after git branch -m.
// It returns the updated worktree.
func FollowRenames(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (workspace.Worktree, error) {
	wt, err := w.Find(ctx, wt.Name) // an earlier merge of the same command may have changed its target
	if err != nil {
		return wt, err
	}
	if err := followOwnRename(ctx, w, wt); err != nil {
		return wt, err
	}
	if wt.Kind != store.KindGit || wt.Target == "" || branch.IsUsualDefault(wt.Target) {
		return wt, nil
	}
	renamed, renameErr := targetRename(ctx, w, wt)
	all, _, err := w.All()
	err = errors.Join(renameErr, err)
	headOf := gitcmd.Heads(ctx, w.Repo)
	for _, parent := range all {
		if head, _ := headOf(parent.GitDir); parent.Branch == wt.Target || parent.GitDir != "" && head.Branch == wt.Target {
			err = errors.Join(err, followOwnRename(ctx, w, parent))
		}
	}
	if err == nil && renamed.Target != "" {
		err = renamed.Apply(ctx, w, wt.Record)
	}
	if err != nil {
		return wt, err
	}
	return w.Find(ctx, wt.Name)
}

// AssumeRenames is FollowRenames for a dry run: it changes wt in memory, and saves nothing.
func AssumeRenames(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	own, ownErr := ownRename(ctx, w, wt)
	target, targetErr := targetRename(ctx, w, wt)
	own.change(wt.Record)
	target.change(wt.Record)
	return errors.Join(ownErr, targetErr)
}

// followOwnRename records the new name of wt's branch.
// It first retargets the worktrees that are stacked on the branch, since the old name is needed to find them.
func followOwnRename(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	renamed, err := ownRename(ctx, w, wt)
	if renamed.Branch == "" {
		return err
	}
	if err := retargetOrphans(ctx, w, wt.Line); err != nil {
		return err
	}
	records, _, err := w.Store.Worktrees().All()
	for _, child := range records {
		if child.Target == wt.Branch && (child.ID == wt.ID || child.IsStackedOn(wt.Line)) {
			err = errors.Join(err, Update{Target: renamed.Branch}.Apply(ctx, w, child))
		}
	}
	if err != nil {
		return err
	}
	renamed.change(wt.Record)
	return renamed.Apply(ctx, w, wt.Record)
}

func ownRename(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (Update, error) {
	if wt.Kind != store.KindGit || wt.Branch == "" || wt.Usable() != nil {
		return Update{}, nil
	}
	if head, err := w.HeadIn(ctx, wt.GitDir); err != nil || head.Branch == wt.Branch {
		return Update{}, nil // the verdict reports an unreadable HEAD
	}
	name, err := branch.RenamedTo(ctx, w.Git(), wt.Branch, wt.CreatedAt)
	return Update{Branch: name}, err
}

func targetRename(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (Update, error) {
	if wt.Kind != store.KindGit || wt.Target == "" || branch.IsUsualDefault(wt.Target) {
		return Update{}, nil
	}
	if branch.HasLostParent(w.Location, wt.Line) {
		return toDefaultTarget(ctx, w, wt)
	}
	name, err := branch.RenamedTo(ctx, w.Git(), wt.Target, wt.CreatedAt)
	return Update{Target: name}, err
}
