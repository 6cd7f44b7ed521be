package overview

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Rows returns the rows of the worktrees, followed by a row without a path for each pending task. Such a row goes by
// its task's id if another row has its name.
func (l *Listing) Rows() []Row {
	rows := slices.Clip(l.Worktrees)
	hasRow := map[string]bool{}
	for _, row := range rows {
		hasRow[row.Name] = true
	}
	for _, t := range l.PendingTasks {
		row := rowOfTask(t)
		if hasRow[t.Name] && t.State == task.Running { // its worktree is being made, and has a row already
			continue
		}
		if hasRow[t.Name] {
			row.Name = t.ID
		}
		hasRow[row.Name] = true
		rows = append(rows, row)
	}
	return rows
}

// RowsWithFailedTasks is Rows, with a row for each task that has failed and left no worktree.
func (l *Listing) RowsWithFailedTasks() []Row {
	rows := l.Rows()
	for _, t := range l.FailedTasks {
		if !slices.ContainsFunc(rows, func(row Row) bool { return row.Name == t.Name }) {
			rows = append(rows, rowOfTask(t))
		}
	}
	return rows
}

func rowOfTask(t *task.Task) Row {
	info := worktree.Info{Name: t.Name, Managed: true}
	return Row{Info: info, LastTask: t, BackgroundTask: t, Agent: phrase.Or(t.Agent, "")}
}

// IsCutOff reports whether the row's task waits to be resumed or stopped.
func (r Row) IsCutOff() bool { return r.BackgroundTask != nil && r.BackgroundTask.CutOff }

// TaskHeadline says why the row's task is not at work yet, or any more. It is "" for any other task.
func (r Row) TaskHeadline() string {
	switch t := r.BackgroundTask; {
	case t == nil:
		return ""
	case t.CutOff:
		return "cut off"
	case t.State == task.Queued:
		return string(task.Queued)
	case t.SettingUp, t.State == task.Running && r.Path == "":
		return "setting up"
	}
	return ""
}
