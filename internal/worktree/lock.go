package worktree

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Lock takes a worktree's lock, and returns the worktree as it is now.
// It fails if the worktree is gone, or if another one has its name.
func Lock(ctx context.Context, loc *workspace.Location, record *store.Record) (workspace.Worktree, func(), error) {
	current, unlock, err := lockName(ctx, loc, record.Name)
	if err != nil {
		return workspace.Worktree{}, nil, err
	}
	if current == nil || current.ID != record.ID {
		unlock()
		return workspace.Worktree{}, nil, workspace.Gone(record.Name)
	}
	return loc.Check(current), unlock, nil
}
