package turn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// exitTime is how long the task of a headless agent may go on after the turn, and still count as part of it.
const exitTime = 10 * time.Second

// followed is an agent whose turn we look at.
type followed struct {
	loc  *workspace.Location
	name string
	// task is nil for an agent that the user has started, and worktree is nil for a task that has none here.
	task     *task.Record
	worktree *store.Record
	// exitingSince is when we first saw a headless agent that is done, and whose task has yet to end.
	exitingSince time.Time
	// isAwaited is true while a command waits for the turn, and does not just look at it.
	isAwaited bool
}

func followTask(loc *workspace.Location, record *task.Record) *followed {
	f := &followed{loc: loc, name: record.Name, task: record}
	if record.Isolation == task.InWorktree && record.ResumedFrom != task.FromParent {
		if wt, err := record.FindWorktree(loc); err == nil {
			f.worktree = wt.Record
		}
	}
	return f
}

// followWorktree picks a worktree's agent: the task that runs there, else the latest agent. It returns nil if the
// worktree has had none. A quick command in the foreground does not hide an earlier agent.
func followWorktree(loc *workspace.Location, wt *store.Record) (*followed, error) {
	records, err := task.OfWorktree(loc, wt.ID)
	if err != nil {
		return nil, err
	}
	f := &followed{loc: loc, name: wt.Name, worktree: wt}
	if f.task = first(records, func(r *task.Record) bool { return !r.Over() }); f.task != nil {
		return f, nil
	}
	f.task = cmp.Or(
		first(records, func(r *task.Record) bool { return !r.IsQuickCommand() }),
		first(records, func(*task.Record) bool { return true }),
	)
	if report := activity.Read(loc.Store, wt.ID); report != nil && report.Task == "" {
		if f.task == nil || report.At.After(f.task.SpawnedAt) || report.Process.Life() == proc.Alive {
			f.task = nil
			return f, nil
		}
	}
	if f.task == nil {
		return nil, nil
	}
	return f, nil
}

func first(records []*task.Record, matches func(*task.Record) bool) *task.Record {
	if at := slices.IndexFunc(records, matches); at >= 0 {
		return records[at]
	}
	return nil
}

// look returns the agent's turn as it stands now.
func (f *followed) look(ctx context.Context) (*Turn, error) {
	s := f.loc.Store
	if f.task == nil {
		report := activity.Read(s, f.worktree.ID)
		unread := report.Unread(s, f.worktree.ID)
		if report == nil || report.Process.Life() == proc.Dead {
			return f.lastTurn(report.Now(""), unread), nil
		}
		return f.liveTurn(ctx, report, report.Now(""), unread), nil
	}
	record, err := task.Read(s, f.task.ID)
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, fault.New(fault.NotFound, "the task of %s is gone", f.name).Try("see 'git agent-wt tasks'")
	}
	f.task = record
	// The activity is read last, so that it is never older than the proof that the message was picked up.
	report := record.Report(s)
	unread := report.Unread(s, record.ActivityKey())
	described := task.Describe(s, record)
	isInteractive := (record.Mode == task.InTmux || record.Preset != nil) && !record.IsHeadless()
	var turn *Turn
	switch {
	case !record.Over():
		turn = f.liveTurn(ctx, report, described.Activity, unread)
	case isInteractive && report != nil && report.FromHooks:
		turn = f.lastTurn(report.Now(""), unread) // how an interactive client quits says nothing of its turn
	case record.State == task.Succeeded && report.Failure() == "":
		turn = f.lastTurn(described.Activity, nil)
	default:
		turn = &Turn{Name: f.name, Outcome: Ended}
		if described.Activity != nil {
			turn.Message = described.Activity.Message
		}
	}
	turn.Task = described
	return turn, nil
}

// lastTurn is the turn of an agent that has ended. last is nil if it had not finished.
func (f *followed) lastTurn(last *activity.Activity, unread *activity.Sent) *Turn {
	if !last.Is(activity.Done) || unread != nil {
		return &Turn{Name: f.name, Outcome: Ended}
	}
	return &Turn{Name: f.name, Outcome: Done, Message: last.Message}
}

// liveTurn is the turn of an agent that still runs.
func (f *followed) liveTurn(
	ctx context.Context, report *activity.Report, now *activity.Activity, unread *activity.Sent,
) *Turn {
	isExiting := now.IsIdle() && f.task != nil && f.task.IsHeadless()
	if !isExiting {
		f.exitingSince = time.Time{}
	} else if f.exitingSince.IsZero() {
		f.exitingSince = time.Now()
	}
	switch {
	// A reason to wait that is older than the last message may be the very one that the message answers.
	case now.Is(activity.Waiting) && (unread == nil || report.At.After(unread.Started)):
		return &Turn{Name: f.name, Outcome: NeedsUser, Message: now.Message}
	case now.IsIdle() && unread == nil && !f.isExiting() && !f.othersWork(ctx, report):
		return &Turn{Name: f.name, Outcome: Done, Message: now.Message}
	}
	if f.isAwaited {
		f.explainStall(now, unread)
	}
	return &Turn{Name: f.name, Outcome: Working}
}

// isExiting reports a headless agent that is done, and whose task is about to end.
func (f *followed) isExiting() bool {
	return !f.exitingSince.IsZero() && time.Since(f.exitingSince) < exitTime
}

// othersWork reports whether an agent that says it is idle is only one of several, such as one that the agent of the
// task has started.
func (f *followed) othersWork(ctx context.Context, report *activity.Report) bool {
	if f.worktree != nil {
		if record, _ := f.loc.ByID(f.worktree.Name, f.worktree.ID); record != nil {
			return worktree.AgentIn(ctx, f.loc, f.loc.Check(record)).State == worktree.AgentAtWork
		}
	}
	return len(report.BusyOthers()) > 0
}

// pacer spaces the looks of one wait. They come quickly at first, and then twice a second.
type pacer struct{ last time.Duration }

func (p *pacer) pause(ctx context.Context) error {
	p.last = min(p.last+task.PollInterval, 500*time.Millisecond)
	return task.Pause(ctx, p.last)
}
