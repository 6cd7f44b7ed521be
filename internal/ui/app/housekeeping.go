package app

import (
	"context"
	"os/exec"

	"github.com/agent-wt/git-agent-wt/gc"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// HousekeepCommand is the internal command that calls Housekeep.
const HousekeepCommand = "__housekeep"

// Housekeep is the background process that does the housekeeping of the current repository, at low priority.
func Housekeep(ctx context.Context) error {
	proc.Yield()
	return gc.Housekeep(ctx, gc.HousekeepOptions{})
}

// startHousekeeping starts housekeeping if anything has requested it. With background off, it does the work itself.
func startHousekeeping(ctx context.Context, loc *workspace.Location) {
	if !loc.HousekeepingDue() {
		return
	}
	w, err := loc.Load(ctx)
	switch {
	case err != nil:
	case !w.Settings.Background:
		err = gc.Housekeep(ctx, gc.HousekeepOptions{Dir: w.RepoDir(), Wait: true})
	case !w.Store.Held(store.HousekeepingLock): // a round that is running will see the request
		var cmd *exec.Cmd
		cmd, err = workspace.Background(ctx, w.RepoDir(), HousekeepCommand)
		if err == nil {
			err = proc.Launch(cmd)
		}
	}
	if err != nil && ctx.Err() == nil {
		loc.Warn("housekeeping: %v", err)
	}
}
