package turn

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/agent/message"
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
	// key is the key of its reports.
	key string
}

// Reach finds the task of that name, or else the agent that a client has started in the worktree of that name.
func Reach(ctx context.Context, loc *workspace.Location, argument string) (Reachable, error) {
	record, err := task.FindLogged(ctx, loc, argument)
	found := Reachable{Name: argument}
	if record != nil {
		found = reachTask(loc, record)
	}
	if wt, findErr := loc.Find(ctx, argument); found.Pane.ID == "" && findErr == nil {
		if client := reachClient(loc, wt); client.Pane.ID != "" {
			return client, nil
		}
	}
	return found, err
}

func reachTask(loc *workspace.Location, record *task.Record) Reachable {
	return Reachable{
		Name: record.Name, Pane: task.Describe(loc.Store, record).Pane, Task: record,
		Report: record.Report(loc.Store), key: record.ActivityKey(),
	}
}

// reachClient describes the agent that the user has started in a worktree.
func reachClient(loc *workspace.Location, wt workspace.Worktree) Reachable {
	report := activity.Read(loc.Store, wt.ID)
	return Reachable{Name: wt.Name, Pane: report.ClientPane(), Report: report, key: wt.ID}
}

// ReachStarted is like Reach, but gives a task that has just got its pane a moment to start its command.
func ReachStarted(ctx context.Context, loc *workspace.Location, argument string) (Reachable, error) {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		found, err := Reach(ctx, loc, argument)
		isRunning := err == nil && found.Task != nil && !found.Task.Over()
		isStarting := isRunning && !found.IsQueued() && found.Task.Mode == task.InTmux && found.Task.Agent.PID == 0
		if !isStarting || time.Since(began) > 3*time.Second {
			return found, err
		}
	}
}

// IsQueued reports whether the task waits for a place, and so has no pane yet.
func (r Reachable) IsQueued() bool {
	return r.Pane.ID == "" && r.Task != nil && r.Task.State == task.Queued
}

// AwaitPane waits until a queued task has its pane, or is over. It returns at once if the task will get no pane.
func (r Reachable) AwaitPane(ctx context.Context, loc *workspace.Location) (Reachable, error) {
	for r.Pane.ID == "" && r.Task.Mode == task.InTmux && !r.Task.Over() && r.Task.Agent.PID == 0 {
		if err := task.Pause(ctx, task.PollInterval); err != nil {
			return r, err
		}
		record, err := task.Find(ctx, loc, r.Task.ID)
		if err != nil {
			return r, err
		}
		r = reachTask(loc, record)
	}
	return r, nil
}

// Recipient describes an agent that has a pane, for message.Send.
func (r Reachable) Recipient(loc *workspace.Location) message.Recipient {
	to := message.Recipient{Name: r.Name, Pane: r.Pane, Questions: r.Report.Pending()}
	if r.Task != nil {
		to.Process, to.Client = r.Task.Agent, clientOf(r.Task)
	}
	if r.Report == nil {
		return to
	}
	if r.Report.FromHooks && r.isReporterTheAgent() {
		to.Process = r.Report.Process
	}
	to.Client = cmp.Or(to.Client, agent.Named(r.Report.Client))
	if r.Report.FromHooks {
		to.Client = cmp.Or(to.Client, agent.ClaudeCode) // earlier releases did not record the client
	}
	// A question that no hook has announced is known only from the screen.
	if len(to.Questions) == 0 && r.Task != nil && r.Report.Failure() == "" {
		if now := task.Describe(loc.Store, r.Task).Activity; now.Is(activity.Waiting) {
			to.Questions = []agent.Question{{Text: phrase.Or(now.Message, "")}}
		}
	}
	return to
}

// isReporterTheAgent reports whether the process that ran the hooks is the agent, and not the task's command.
// The command may be a shell that has started the client, and that must not get the client's messages.
func (r Reachable) isReporterTheAgent() bool {
	switch reporter := r.Report.Process; {
	case r.Task == nil:
		return true
	case reporter == r.Task.Supervisor || reporter.Life() == proc.Unknown:
		return false
	default:
		// A client's own tool may have run another client, away from the terminal.
		return reporter.Life() == proc.Dead || clientOf(r.Task) == nil || reporter.SharesTerminalWith(r.Task.Agent.PID)
	}
}

// clientOf returns the client that is the task's own command, or nil. It is known before any hook has fired.
func clientOf(record *task.Record) *agent.Client {
	for _, client := range agent.Clients {
		if len(record.Command) > 0 && filepath.Base(string(record.Command[0])) == client.PresetName {
			return client
		}
	}
	return nil
}
