package worktree

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/branch"
	"github.com/agent-wt/git-agent-wt/internal/store"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
)

// FollowRenames records the new name of a worktree's branch, or of its target, after git branch -m. It returns the worktree as it is then.
func FollowRenames(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (workspace.Worktree, error) {
	if wt.Kind != store.KindGit || wt.Usable() != nil {
		return wt, nil
	}
	var update Update
	var branchErr, targetErr error
	// The verdict reports an unreadable HEAD.
	if head, _ := w.HeadIn(ctx, wt.GitDir); wt.Branch != "" && head.Branch != wt.Branch {
		update.Branch, branchErr = branch.RenamedTo(ctx, w.Git(), wt.Branch, wt.CreatedAt)
	}
	if wt.Target != "" && !branch.IsUsualDefault(wt.Target) {
		update.Target, targetErr = branch.RenamedTo(ctx, w.Git(), wt.Target, wt.CreatedAt)
	}
	if err := errors.Join(branchErr, targetErr); err != nil || update == (Update{}) {
		return wt, err
	}
	if err := update.Apply(ctx, w, wt.Record); err != nil {
		return wt, err
	}
	return w.Find(ctx, wt.Name)
}
