package edit

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// This file finds out what someone has done with git in a worktree since an Advance was killed there.

// isBuiltOn reports whether HEAD has commits on top of the one that the step moved it to.
func (a *advancing) isBuiltOn(ctx context.Context, g gitcmd.Git, head gitdir.Head) (bool, error) {
	if head.Commit == "" || head.Commit == a.To.Head {
		return false, nil
	}
	hasNow, nowErr := g.Contains(ctx, a.To.Head, head.Commit)
	hadBefore, beforeErr := g.Contains(ctx, a.To.Head, a.From.Head)
	return hasNow && !hadBefore, errors.Join(nowErr, beforeErr)
}

// isGivenUp reports whether someone has begun a merge or the like, or has put back a file that the step wrote,
// as git reset --hard and git stash do. Finishing the step would then make the old files look like edits.
func (a *advancing) isGivenUp(ctx context.Context, g gitcmd.Git) (bool, error) {
	operation, err := capture.Checkout{Git: g}.PausedOperation(ctx)
	if err != nil || operation != "" {
		return operation != "", err
	}
	incoming, err := g.DiffTrees(ctx, a.From.Files, a.To.Files)
	if err != nil {
		return false, err
	}
	incoming = withoutSubmodules(incoming)
	isMissing := func(one gitcmd.Difference) bool {
		return !one.Deleted() && !disk.Exists(filepath.Join(g.WorkTree, one.Path))
	}
	if !gitdir.IsSparse(g.GitDir) && slices.ContainsFunc(incoming, isMissing) {
		return true, nil
	}
	for _, before := range lists.Distinct(a.From.Head, a.From.Staged, a.From.Files) {
		back, err := g.DiffTrees(ctx, a.To.Files, before)
		if err != nil {
			return false, err
		}
		isOld, err := equalToIncoming(ctx, g, withoutSubmodules(onlyAt(back, incoming)))
		if err != nil || len(isOld) > 0 {
			return len(isOld) > 0, err
		}
	}
	return false, nil
}

// onlyAt keeps the differences whose paths the others have too.
func onlyAt(differences, others []gitcmd.Difference) []gitcmd.Difference {
	isShared := lists.Set(gitcmd.Paths(others))
	return slices.DeleteFunc(slices.Clone(differences), func(one gitcmd.Difference) bool { return !isShared[one.Path] })
}
