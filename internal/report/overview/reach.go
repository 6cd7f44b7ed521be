package overview

import (
	"cmp"
	"context"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// Reachable is an agent that commands can attach or send to.
type Reachable struct {
	Name string
	// Pane has an ID only while the agent runs in a tmux pane. Task is nil for an agent that was not started as a
	// task.
	Pane tmux.Pane
	Task *task.Record
	// Report is the agent's latest activity, or nil if it has reported none.
	Report *activity.Report
}

// Reach finds the task of that name, or else the agent that a client has started in the worktree of that name.
func Reach(ctx context.Context, loc *workspace.Location, argument string) (Reachable, error) {
	record, err := task.FindLogged(ctx, loc, argument)
	found := Reachable{Name: argument, Task: record}
	if record != nil {
		found.Name, found.Pane = record.Name, task.Describe(loc.Store, record).Pane
		found.Report = record.Report(loc.Store)
	}
	if wt, findErr := loc.Find(ctx, argument); found.Pane.ID == "" && findErr == nil {
		report := activity.Read(loc.Store, wt.ID)
		if pane := clientPane(report); pane.ID != "" {
			return Reachable{Name: wt.Name, Pane: pane, Report: report}, nil
		}
	}
	return found, err
}

// clientPane returns the pane of a live agent that was not started as a task. A task's report is not used, because a
// background task inherits the variables of its caller's pane.
func clientPane(report *activity.Report) tmux.Pane {
	if report == nil || report.Task != "" || report.Subagent != "" || report.Process.Life() != proc.Alive {
		return tmux.Pane{}
	}
	return report.Pane
}

// addTasks fills in the worktree's latest tasks, and what its agent is doing.
func (r *Row) addTasks(loc *workspace.Location, wt workspace.Worktree, latest task.Latest) {
	r.LastTask, r.BackgroundTask = latest.Any, latest.Background
	shown := cmp.Or(latest.Background, latest.Any)
	if latest.Any != nil && latest.Any.EndedAt == nil {
		shown = latest.Any
	}
	if shown != nil && (shown.EndedAt == nil || shown == latest.Background) {
		r.Activity, r.Pane = shown.Activity, shown.Pane
		r.Agent = phrase.Or(shown.Agent, "")
	}
	if wt.Foreign || shown != nil && shown.State == task.Running {
		return
	}
	if report := activity.Read(loc.Store, wt.ID); report != nil && report.Task == "" && (shown == nil || report.At.After(shown.SpawnedAt)) {
		r.Activity, r.Pane = report.Now(""), clientPane(report)
		r.Agent = report.Client
	}
}
