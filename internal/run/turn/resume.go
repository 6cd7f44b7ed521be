package turn

import (
	"cmp"
	"context"
	"errors"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

func resume(ctx context.Context, w *workspace.Workspace, to route, timeout time.Duration) error {
	earlier := w.Warnings()
	run, _, err := task.Resume(ctx, w, to.task.ID, to.options)
	if err != nil {
		return err
	}
	run.Unrelated = earlier
	launched, err := run.LaunchInBackground(ctx)
	if err != nil {
		return err
	}
	if launched.State == task.Queued {
		w.Note("%s is queued, and gets the message when a place is free", launched.Name)
	}
	err = awaitPickUp(ctx, w, to.task, timeout)
	if errors.Is(err, context.Canceled) {
		return InterruptedAfterSending(launched.Name)
	}
	return err
}

// ErrStillSent marks an interruption or a timeout that came too late to hold a message back.
var ErrStillSent = errors.New("still gets the message")

// InterruptedAfterSending is the error for such an interruption. Its hint keeps the user from sending twice.
func InterruptedAfterSending(name string) *fault.Error {
	return fault.New(fault.Interrupted, "interrupted, but the agent of %s %w", name, ErrStillSent).
		Try("wait for its answer with 'git agent-wt wait --turn %[1]s', or end it with 'git agent-wt stop %[1]s'",
			shellescape.Quote(name))
}

// How long a resumed agent must live to count as having its prompt, if no hook says so sooner. A client that has
// hooks is given the time to run them.
const (
	startTime          = time.Second
	startTimeWithHooks = 20 * time.Second
)

// awaitPickUp returns an error if a resumed agent ends before it has its prompt, as when its conversation is gone.
func awaitPickUp(ctx context.Context, w *workspace.Workspace, resumed *task.Record, timeout time.Duration) error {
	limit := startTime
	if preset, _ := agent.Find(w.Settings, resumed.Preset.Name); preset.Client != "" { // Resume has found it too
		limit = startTimeWithHooks
	}
	var pace pacer
	began := time.Now()
	for started := began; time.Since(started) < limit; {
		if err := pace.pause(ctx); err != nil {
			return err
		}
		record, err := task.Read(w.Store, resumed.ID)
		if record == nil {
			return cmp.Or(err, workspace.Gone(resumed.Name))
		}
		report := record.Report(w.Store)
		switch {
		case record.State == task.Succeeded, report != nil && report.Times.Worked.After(record.SpawnedAt):
			return nil
		case record.Over():
			return notResumed(task.Describe(w.Store, record))
		case record.Agent.PID == 0 && timeout > 0 && time.Since(began) > timeout:
			const problem = "the agent of %s has not started after %s, but %w"
			return fault.New(fault.Refused, problem, resumed.Name, timeout, ErrStillSent).
				Try("run fix again to go on waiting, or cancel it with 'git agent-wt stop %s'", resumed.Name)
		case record.Agent.PID == 0: // it may be queued, or its setup may still run
			started = time.Now()
		}
	}
	return nil
}

func notResumed(t *task.Task) error {
	reason := "it was " + string(t.State)
	if t.Problem != nil {
		reason = t.Problem.Message
	} else if t.Activity != nil {
		reason = phrase.Or(t.Activity.Message, "it printed nothing")
	}
	return fault.New(fault.Failed, "not sent: the agent of %s ended as soon as it was resumed: %s", t.Name, reason).
		Try("see 'git agent-wt logs %s'", shellescape.Quote(t.Name))
}
