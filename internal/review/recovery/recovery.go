// Package recovery finishes or undoes the changes that killed commands left half-made.
//
// Every way into a repository passes through it: the program's through app, and importers' through gc.
package recovery

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

// Open finds the repository of dir, or for "" the caller's, and calls Finish on it.
func Open(ctx context.Context, dir string, console workspace.Console) (*workspace.Location, error) {
	loc, err := workspace.Locate(dir, console)
	if err != nil {
		return nil, err
	}
	Finish(ctx, loc)
	return loc, nil
}

// Finish settles each edit that was killed. A failure is only a warning, since the caller has other work.
// It runs before each of an agent's tool calls, so with nothing to do it must cost no more than a few stat calls.
func Finish(ctx context.Context, loc *workspace.Location) {
	for _, left := range edit.Recover(ctx, loc) {
		loc.Warn("%s; %s", left.Problem.Message, left.Problem.Hint)
	}
	// A check that was killed needs pre-remove, which may take too long for the caller.
	if loc.Store.HasCheckRun() && !loc.Store.Held(store.CheckLock) {
		loc.RequestHousekeeping()
	}
}
