package task

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// SuperviseCommand is the internal command that calls TakeOver with its two arguments.
const SuperviseCommand = "__supervise"

// Launch runs a prepared attempt in its mode, and lets go of its lock.
func (r *Run) Launch(ctx context.Context) (*Task, error) {
	if r.Role == store.Agent {
		r.Warnings = r.Loc.Warnings()
	}
	err := disk.Remove(r.Loc.Store.StopFile(r.ID))
	if r.Isolation == Remote {
		r.State = Queued
		r.Remote = &RemoteAttempt{LogStart: logSize(r.Loc.Store, r.ID)}
	}
	if err = errors.Join(err, r.Save()); err != nil {
		r.release(ctx)
		r.unlock()
		return nil, err
	}
	if r.Mode == Foreground {
		return r.Finish(ctx, r.Execute(ctx)), nil
	}
	err = r.handOver(ctx)
	if err == nil {
		return Describe(r.Loc.Store, r.Record), nil
	}
	abandoned, claimErr := Claim(context.WithoutCancel(ctx), r.Loc, r.ID)
	if claimErr != nil || abandoned.Record == nil {
		return nil, errors.Join(err, claimErr)
	}
	if abandoned.Supervisor != r.Supervisor { // it came after all
		abandoned.unlock()
		return Describe(r.Loc.Store, abandoned.Record), nil
	}
	return abandoned.Finish(ctx, Ending{State: Failed, Problem: fault.From(err)}), nil
}

// handOver unlocks the task, starts its supervisor, and waits until that has taken over.
func (r *Run) handOver(ctx context.Context) error {
	log, err := OpenLog(r.Loc.Store, r.ID)
	if err != nil {
		r.unlock()
		return err
	}
	defer log.Close()
	start := r.startDetached
	if r.Mode == InTmux {
		start = r.startInPane
	}
	pid, err := start(ctx, log)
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

// TakeOver makes this process the supervisor of a launched task. It returns nil when there is nothing left to do.
func TakeOver(ctx context.Context, storeDir, id string, console workspace.Console) (*Run, error) {
	s := store.Store{Dir: storeDir}
	record, err := table(s).Get(id)
	if record == nil {
		return nil, err
	}
	if record.Mode == InTmux {
		if err := restartWithEnviron(environFile(s, id)); err != nil {
			return nil, err
		}
		// A pane may be gone by the time that hooks run.
		if console.Output, err = OpenLog(s, id); err != nil {
			return nil, err
		}
	}
	if err := os.Chdir(record.RepoDir); err != nil {
		return nil, err
	}
	loc, err := workspace.Locate(record.RepoDir, console)
	if err != nil {
		return nil, err
	}
	loc.Store = s
	run, err := Claim(ctx, loc, id)
	if err != nil {
		return nil, err
	}
	if run.Record == nil || run.Ended() || run.Started {
		run.unlock()
		return nil, nil
	}
	run.Supervisor = proc.Self()
	if run.Mode == InTmux {
		run.setUpPane(ctx)
	}
	// A remote task's result finds another worktree if its own has gone.
	err = run.hold(ctx)
	if err == nil || run.Isolation == Remote {
		err = run.Save()
	}
	if err != nil {
		run.unlock()
		return nil, err
	}
	return run, nil
}
