package task

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// SuperviseCommand is the internal command that supervises a background task. It takes the store and the id.
const SuperviseCommand = "__supervise"

// Register records an attempt that is about to run. After an error, it lets go of the worktree and the task's lock.
func (r *Run) Register(ctx context.Context) error {
	if r.Role == store.Agent {
		isUnrelated := func(text string) bool { return slices.Contains(r.Unrelated, text) }
		r.Warnings = slices.DeleteFunc(r.Loc.Warnings(), isUnrelated)
	}
	var err error
	if r.Number > 1 || !r.outlastsRestart() { // a task that was saved early may have been asked to stop already
		err = disk.Remove(r.Loc.Store.StopFile(r.ID))
	}
	if r.Isolation == Remote {
		r.State = Queued
		r.Remote = &RemoteAttempt{LogStart: logSize(r.Loc.Store, r.ID)}
	}
	if err = errors.Join(err, r.Save()); err != nil {
		r.release(ctx)
		r.leavePlace()
		r.unlock()
	}
	return err
}

// LaunchInBackground registers an attempt, hands it to a supervisor, and lets go of its lock.
func (r *Run) LaunchInBackground(ctx context.Context) (*Task, error) {
	if err := r.Register(ctx); err != nil {
		return nil, err
	}
	return r.launchSupervisor(ctx)
}

// launchSupervisor hands a registered attempt to a new supervisor. If that fails, it ends the attempt.
func (r *Run) launchSupervisor(ctx context.Context) (*Task, error) {
	err := r.handOver(ctx)
	if err == nil {
		return Describe(r.Loc.Store, r.Record), nil
	}
	abandoned, claimErr := Claim(context.WithoutCancel(ctx), r.Loc, r.ID)
	if claimErr != nil || abandoned.Record == nil {
		return nil, errors.Join(err, claimErr)
	}
	if abandoned.Supervisor != r.Supervisor { // the supervisor took over after all
		abandoned.unlock()
		return Describe(r.Loc.Store, abandoned.Record), nil
	}
	return abandoned.Finish(ctx, Ending{State: Failed, Problem: fault.From(err)}), nil
}

// handOver unlocks the task, starts its supervisor, and waits until the supervisor has taken over.
func (r *Run) handOver(ctx context.Context) error {
	log, err := OpenLog(r.Loc.Store, r.ID)
	if err != nil {
		r.unlock()
		return err
	}
	defer log.Close()
	start := r.startDetached
	if r.needsPane() {
		start = r.startInPane
	}
	pid, err := start(ctx, log)
	defer r.offered.withdraw()
	r.unlock()
	if err != nil {
		return err
	}
	supervisor, _ := proc.Identify(pid) // one that has already ended counts as dead
	for ; ; time.Sleep(2 * time.Millisecond) {
		life := supervisor.Life()
		record, err := table(r.Loc.Store).Get(r.ID)
		if err != nil {
			return err
		}
		if record != nil && record.Supervisor != r.Supervisor {
			r.Record = record
			return nil
		}
		if life != proc.Alive {
			return fault.New(fault.Failed, "the supervisor of %s ended at once", r.Name).Try("see %s", log.Name())
		}
	}
}

// needsPane reports whether the task's supervisor belongs in a pane. A queued task waits outside tmux.
func (r *Record) needsPane() bool { return r.Mode == InTmux && r.State != Queued }

// OpenLog opens a task's log for appending.
func OpenLog(s store.Store, id string) (*os.File, error) {
	return os.OpenFile(LogFile(s, id), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (r *Run) startDetached(ctx context.Context, log *os.File) (int, error) {
	cmd, err := workspace.Background(ctx, r.RepoDir, SuperviseCommand, r.Loc.Store.Dir, r.ID)
	if err != nil {
		return 0, err
	}
	cmd.Env = append(cmd.Env, r.Environ...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := proc.Launch(cmd); err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

// PrepareSupervisor gives this process the environment, output and directory of a task's supervisor.
// It returns that directory, or "" if the task is gone.
func PrepareSupervisor(s store.Store, id string, console *workspace.Console) (dir string, err error) {
	record, err := table(s).Get(id)
	if record == nil {
		return "", err
	}
	if record.needsPane() {
		if err := restartWithEnviron(record.EnvironPipe); err != nil {
			return "", err
		}
		// A pane may be gone by the time that hooks run.
		if console.Output, err = OpenLog(s, id); err != nil {
			return "", err
		}
	}
	if err := os.Chdir(record.RepoDir); err != nil {
		return "", err
	}
	return record.RepoDir, nil
}

// TakeOver makes this process the supervisor of a launched task. It returns nil when there is nothing left to do.
func TakeOver(ctx context.Context, loc *workspace.Location, id string) (*Run, error) {
	run, err := Claim(ctx, loc, id)
	if err != nil {
		return nil, err
	}
	if run.Record == nil || run.Ended() || run.Started {
		run.unlock()
		return nil, nil
	}
	run.Supervisor = proc.Self()
	if run.needsPane() {
		run.setUpPane(ctx)
	}
	// A remote task's result finds another worktree if its own has gone.
	err = run.hold(ctx)
	if err == nil && run.IsCounted && run.State == Queued {
		err = run.joinLine(ctx)
	}
	if err == nil || run.Isolation == Remote {
		err = run.Save()
	}
	if err != nil {
		run.unlock()
		return nil, err
	}
	return run, nil
}
