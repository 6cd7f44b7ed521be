// Package app is the one way into a repository, for commands, MCP tools and the clients' hooks.
//
// Open recovers before the work, and Close starts what the work has made due. The packages
// below only record that a post-start hook or housekeeping is due; they start neither. Both also keep the
// repository on the user's list, for --all-repos.
package app

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/recovery"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

// Open finds the repository of dir, or for "" the caller's, and settles what a killed command left there.
// With nothing to settle it starts no process. A caller that changes anything must call Close.
func Open(ctx context.Context, dir string, console workspace.Console) (*workspace.Location, error) {
	loc, err := recovery.Open(ctx, dir, console)
	if err != nil {
		return nil, err
	}
	loc.Enlist()
	return loc, nil
}

// OpenAround is Open for the worktree of ours that holds dir. It reports false if there is none.
func OpenAround(ctx context.Context, dir string) (*workspace.Location, workspace.Worktree, bool) {
	loc, wt, found := workspace.Around(dir)
	if found {
		recovery.Finish(ctx, loc)
		loc.Enlist()
	}
	return loc, wt, found
}

// Close starts the post-start hooks and the housekeeping that are due. A failure is only a warning.
func Close(ctx context.Context, loc *workspace.Location) {
	StartDue(ctx, loc)
}

// CloseQuery is Close for a query or a dry run, which leaves housekeeping to the next command that changes something.
func CloseQuery(ctx context.Context, loc *workspace.Location) {
	task.StartPostStart(ctx, loc)
}

// StartDue starts what is due ahead of Close, for a caller that is about to wait for a shell or an agent.
func StartDue(ctx context.Context, loc *workspace.Location) {
	loc.Enlist() // the work may have made its first worktree
	task.StartPostStart(ctx, loc)
	startHousekeeping(ctx, loc)
}
