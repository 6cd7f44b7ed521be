package overview

import (
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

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
