package mcp

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/review/sync"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

func (c *connection) addReviewTools() {
	offer(c, "check_worktree", adds, "Run the project's tests on a worktree's present state merged with its target, in another checkout. "+
		"A failure names the file that has the output.", checkWorktree)
	offer(c, "sync_worktree", removes, "Bring a worktree that this connection created or entered up to date with its target. Uncommitted work stays. "+
		"Read files again afterwards. rewind_worktree undoes it.", c.sync)
}

func checkWorktree(ctx context.Context, loc *workspace.Location, in Named) (*check.Results, error) {
	w, wt, err := in.load(ctx, loc)
	if err != nil {
		return nil, err
	}
	results, err := check.Worktrees(ctx, w, []workspace.Worktree{wt}, check.Options{})
	switch {
	case fault.Is(err, fault.Conflict):
		err = advise(err, "call sync_worktree with resolve true, and resolve the files")
	case check.TargetFails(err):
		err = advise(err, "the failure may not be this worktree's; read the file at logPath, and tell the user unless your task is to fix the target")
	case fault.Is(err, fault.HookFailed):
		err = advise(err, "read the file at logPath, and fix the cause in the worktree")
	}
	return results, err
}

type syncInput struct {
	Named
	Merge   bool `json:"merge,omitempty" jsonschema:"Merge the target in, and do not rebase."`
	Resolve bool `json:"resolve,omitempty" jsonschema:"At a conflict, stop there for you to resolve it. Otherwise nothing changes."`
}

func (c *connection) sync(ctx context.Context, loc *workspace.Location, in syncInput) (*sync.Results, error) {
	w, wt, err := in.load(ctx, loc)
	if err == nil {
		err = c.checkOwn(loc, wt)
	}
	if err != nil {
		return nil, err
	}
	results, err := sync.Sync(ctx, w, []workspace.Worktree{wt}, sync.Options{Merge: in.Merge, Resolve: in.Resolve})
	switch {
	case fault.Is(err, fault.Conflict) && in.Resolve:
		err = advise(err, fault.From(err).Hint)
	case fault.Is(err, fault.Conflict):
		err = advise(err, "nothing was changed; call again with resolve true to stop at the conflict")
	}
	return results, err
}
