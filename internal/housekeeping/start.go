package housekeeping

import (
	"context"
	"os/exec"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Command is the internal command that calls Run.
const Command = "__housekeep"

// StartIfDue starts housekeeping if anything has asked for it, or with background off does it.
func StartIfDue(ctx context.Context, loc *workspace.Location) {
	if !isDue(loc) {
		return
	}
	w, err := loc.Load(ctx)
	switch {
	case err != nil:
	case !w.Settings.Background:
		err = Run(ctx, w.RepoDir(), true)
	case !w.Store.Held(store.HousekeepingLock):
		var cmd *exec.Cmd
		cmd, err = workspace.Background(ctx, w.RepoDir(), Command)
		if err == nil {
			err = proc.Launch(cmd)
		}
	}
	if err != nil && ctx.Err() == nil {
		loc.Warn("housekeeping: %v", err)
	}
}

func isDue(loc *workspace.Location) bool { return disk.Exists(loc.Store.Path(workspace.DueFile)) }
