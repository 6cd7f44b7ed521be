package branch

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// IsMeantForTarget reports whether a worktree is known to be meant for its target. One that started from a tag, or
// on a release branch, has a target only because every worktree needs one.
func IsMeantForTarget(ctx context.Context, w *workspace.Workspace, record *store.Record) bool {
	switch {
	case record.SyncedTo != "", record.Landed.As != "":
		return true
	case record.Aim != "":
		return record.Aim == store.Meant
	case record.Adopted, record.PR != 0:
		return true
	}
	// The record is from a release that did not store the aim.
	tookOverBranch := !record.IsMadeForWorktree() || record.NewBranch && record.StartCommit != record.BaseCommit
	startedFromID := strings.HasPrefix(record.BaseCommit, record.BaseRef)
	if tookOverBranch || startedFromID {
		return false
	}
	return !strings.HasPrefix(w.Git().FullRefName(ctx, record.BaseRef), "refs/tags/")
}
