package workspace

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// The files in which commands and housekeeping signal each other.
const (
	// DueFile exists from when housekeeping is due until it begins, so a kill does not lose the request.
	DueFile = "housekeeping-pending"
	// GCStamp is touched by each automatic gc.
	GCStamp = "last-gc"
)

// RequestHousekeeping marks housekeeping as due. The command starts it once its own work is done.
func (l *Location) RequestHousekeeping() {
	if l.InGit() {
		_ = disk.Touch(l.Store.Path(DueFile)) // on a full disk the next request will do
	}
}

// HousekeepingDue reports whether housekeeping has been requested since its last round began.
func (l *Location) HousekeepingDue() bool { return disk.Exists(l.Store.Path(DueFile)) }

// HousekeepingLog is the file that holds what went wrong in the last round, for doctor.
func (l *Location) HousekeepingLog() string { return l.Store.Path("housekeeping.log") }

// AutoGCDue reports whether housekeeping should run gc.
func (w *Workspace) AutoGCDue() bool {
	return w.Settings.GC.Auto && time.Since(disk.ModTime(w.Store.Path(GCStamp))).Abs() > time.Hour
}

// TaskVariable names the task in the environment of every process that it starts.
const TaskVariable = "AGENT_WT_TASK"

// Detached returns a command that holds no stream or lock of ours, and belongs to no task.
func Detached(ctx context.Context, dir string, args ...string) *exec.Cmd {
	environ := append(proc.Without(git.Environ(), store.HeldEnv, TaskVariable), proc.DetachedVariable+"=1")
	cmd := proc.Command(context.WithoutCancel(ctx), dir, environ, args...)
	proc.Detach(cmd)
	return cmd
}

// Background returns a Detached run of this program.
func Background(ctx context.Context, dir string, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	return Detached(ctx, dir, append([]string{self}, args...)...), err
}
