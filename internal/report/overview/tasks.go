package overview

import (
	"cmp"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// addTasks fills in the worktree's latest tasks, and what its agent is doing.
func (r *Row) addTasks(loc *workspace.Location, wt workspace.Worktree, latest task.Latest) {
	r.LastTask, r.BackgroundTask = latest.Any, latest.Background
	r.PostStart = latest.PostStart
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
	report := activity.Read(loc.Store, wt.ID)
	isStartedByHand := report != nil && report.Task == ""
	if isStartedByHand && (shown == nil || report.At.After(shown.SpawnedAt)) {
		r.Activity, r.Pane = report.Now(""), report.ClientPane()
		r.Agent = report.Client
	}
}
