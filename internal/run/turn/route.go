package turn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// route is the way to one agent, with its pane or with the task to resume.
type route struct {
	way     Way
	pane    Reachable
	task    *task.Record
	options task.ResumeOptions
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
		return route{}, noAgent(wt.Name, " to resume")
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
