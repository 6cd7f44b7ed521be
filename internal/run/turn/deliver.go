package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/message"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// MaxLength is the most bytes that Deliver takes. A prompt is one argument, which Linux limits to 128 KiB.
const MaxLength = 96 << 10

// Way is how a message reaches an agent.
type Way string

// The ways.
const (
	InPane   Way = "pane"
	ByResume Way = "resume"
)

// route is the way to one agent, with its pane or with the task to resume.
type route struct {
	way     Way
	pane    Reachable
	task    *task.Record
	options task.ResumeOptions
}

// Check says how Deliver would reach the worktree's agent, or why it would refuse. It changes nothing.
func Check(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (Way, error) {
	found, err := findRoute(ctx, w, wt, "a message")
	return found.way, err
}

// Deliver gives one message to the worktree's agent: in its pane if it is idle there, and otherwise by resuming its
// conversation. The caller must not hold the worktree's lock.
func Deliver(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, text string) (way Way, err error) {
	text = strings.TrimSpace(tmux.Typable(text))
	switch {
	case text == "":
		return "", fault.New(fault.Usage, "the message is empty").Try("give the text to send")
	case len(text) > MaxLength:
		return "", fault.New(fault.Usage, "the message is longer than %d KiB", MaxLength>>10).Try("send it in parts")
	case text[0] == '/' || text[0] == '!':
		return "", fault.New(fault.Usage, "a client would take a message that starts with %c for a command", text[0]).
			Try("begin it with a word")
	}
	// Of two deliveries at once, the second must find the agent at work on the first.
	err = w.Store.With(ctx, store.ItemLock("deliver", wt.ID), func() error {
		found, err := findRoute(ctx, w, wt, text)
		if err != nil {
			return err
		}
		way = found.way
		if way == InPane {
			return found.pane.Send(ctx, w.Location, found.pane.Recipient(w.Location), text, message.Options{})
		}
		return resume(ctx, w, found)
	})
	return way, err
}

func findRoute(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, text string) (route, error) {
	f, err := followWorktree(w.Location, wt.Record)
	if err != nil {
		return route{}, err
	}
	if f == nil {
		return route{}, noAgent(wt.Name, "")
	}
	began := time.Now()
	turn, err := f.look(ctx)
	for pace := (pacer{}); err == nil && f.isAboutToEnd(turn) && time.Since(began) < finishTime; {
		if err = pace.pause(ctx); err == nil {
			turn, err = f.look(ctx)
		}
	}
	if err != nil {
		return route{}, err
	}
	record, err := w.ByID(wt.Name, wt.ID)
	if record == nil {
		return route{}, cmp.Or(err, workspace.Gone(wt.Name))
	}
	wt = w.Check(record)
	switch state := worktree.AgentIn(ctx, w.Location, wt).State; {
	case wt.Presence == store.Missing:
		return route{}, workspace.Gone(wt.Name)
	case turn.Outcome == NeedsUser:
		return route{}, turn.Err()
	case turn.Outcome == Working, state == worktree.AgentAtWork:
		return route{}, (&Turn{Name: wt.Name, Outcome: Working}).Err()
	case state == worktree.AgentIdle:
		return routeToPane(f, wt)
	}
	return routeToConversation(ctx, w, wt, text)
}

// finishTime is how long a message waits for a task that is about to end.
const finishTime = 30 * time.Second

// isAboutToEnd reports whether the agent is exiting, or is gone while its supervisor still cleans up. Such a task
// takes no message in a pane, and cannot be resumed yet.
func (f *followed) isAboutToEnd(turn *Turn) bool {
	if turn.Outcome == Working && f.isExiting() {
		return true
	}
	return f.task != nil && !f.task.Over() && f.task.Agent.PID != 0 && f.task.Agent.Life() == proc.Dead
}

// routeToPane finds the pane of an idle agent. message.Send proves that the agent has the keyboard there.
func routeToPane(f *followed, wt workspace.Worktree) (route, error) {
	to := reachClient(f.loc, wt)
	if f.task != nil {
		to = reachTask(f.loc, f.task)
		if f.task.Mode == task.Foreground && to.Report != nil && !f.task.IsHeadless() {
			to.Pane = to.Report.Pane
		}
	}
	if to.Pane.ID == "" {
		return route{}, noAgent(wt.Name, " that we can type to: its agent runs outside a tmux pane of its own").
			Try("give it the message yourself; an agent of 'git agent-wt run --tmux' takes messages")
	}
	if f.task == nil && !worksIn(to.Report.Process, wt) {
		return route{}, noAgent(wt.Name, ": the client that worked there stands in another directory")
	}
	return route{way: InPane, pane: to}, nil
}

// worksIn reports whether a process stands in the worktree. A client may have moved on since its last report.
func worksIn(process proc.ID, wt workspace.Worktree) bool {
	table, _ := proc.Scan() // without a table there is no proof
	return slices.ContainsFunc(table.Working(wt.Path), func(p proc.Process) bool { return p.PID == process.PID })
}

// routeToConversation finds the latest conversation of run --agent. No other can be resumed, since we do not know
// the permissions with which it ran.
func routeToConversation(
	ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, text string,
) (route, error) {
	records, err := task.OfWorktree(w.Location, wt.ID)
	if err != nil {
		return route{}, err
	}
	record := first(records, func(r *task.Record) bool { return r.Preset != nil })
	if record == nil {
		return route{}, noAgent(wt.Name, " that runs, and no conversation of 'run --agent'")
	}
	if wt.Untrusted {
		return route{}, task.UntrustedError(wt.Name)
	}
	options, err := record.OptionsToContinue(ctx, w, text)
	if err != nil {
		return route{}, err
	}
	return route{way: ByResume, task: record, options: options}, nil
}

func resume(ctx context.Context, w *workspace.Workspace, to route) error {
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
	err = awaitPickUp(ctx, w, to.task)
	if errors.Is(err, context.Canceled) {
		return InterruptedAfterSending(launched.Name)
	}
	return err
}

// ErrStillSent marks an interruption that came too late to hold a message back.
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
func awaitPickUp(ctx context.Context, w *workspace.Workspace, resumed *task.Record) error {
	limit := startTime
	if preset, _ := agent.Find(w.Settings, resumed.Preset.Name); preset.Client != "" { // Resume has found it too
		limit = startTimeWithHooks
	}
	var pace pacer
	for started := time.Now(); time.Since(started) < limit; {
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
