package clienthook

import (
	"context"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/slug"
)

// states gives the activity for each status. An event with another status changes nothing.
var states = map[agent.Status]activity.State{
	agent.Working:        activity.Working,
	agent.AsksPermission: activity.Waiting,
	agent.AsksQuestion:   activity.Waiting,
	agent.Finished:       activity.Done,
}

// record stores what the event says, and calls for the user if the agent has started to wait.
func (e sessionEvent) record(ctx context.Context, loc *workspace.Location, key string, wt *store.Record) error {
	id := os.Getenv(workspace.TaskVariable)
	if _, err := slug.Parse(id); err != nil || !disk.Exists(loc.Store.Path("tasks", id+".json")) {
		id = ""
	}
	report := activity.Report{
		Activity:       activity.Activity{State: states[e.Status], Message: phrase.Known(e.Message)},
		AsksPermission: e.Status == agent.AsksPermission,
		Client:         e.client.Name,
		FromHooks:      true,
		Process:        proc.Client(),
		Subagent:       e.Subagent,
		Transcript:     e.Transcript,
		Pane:           tmux.Own(),
	}
	if report.State == "" {
		return nil
	}
	// The report is the task's only in the task's own worktree. A subagent may work in another.
	if id != "" && (wt.Path == "" || wt.Path == os.Getenv("AGENT_WT_PATH")) {
		report.Task = id
		e.rememberConversation(loc.Store, key, report)
	}
	startsWaiting, err := activity.Record(ctx, loc.Store, key, report)
	if !startsWaiting || err != nil {
		return err
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return err
	}
	return activity.CallForAttention(ctx, w, workspace.HookFacts(wt, w.RepoDir()), phrase.Or(report.Message, ""))
}

// rememberConversation saves the session id for resume. It ignores an agent that the task's agent has started.
func (e sessionEvent) rememberConversation(s store.Store, key string, report activity.Report) {
	file := task.ConversationFile(s, report.Task)
	known := gitdir.Line(file, "")
	if e.Session == "" || e.Session == known || e.Subagent != "" {
		return
	}
	before := activity.Read(s, key)
	if known == "" || before == nil || before.Process == report.Process || before.Process.Life() == proc.Dead {
		// Without the file, resume uses the id that run gave the agent.
		_ = disk.WriteAtomic(file, []byte(e.Session+"\n"))
	}
}
