package clienthook

import (
	"cmp"
	"context"
	"os"
	"strings"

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

// activity returns what the event says of the agent. Its state is empty if it says nothing.
func (e sessionEvent) activity() activity.Activity {
	state := func(state activity.State, message string) activity.Activity {
		return activity.Activity{State: state, Message: phrase.Known(message)}
	}
	switch e.Kind {
	case "PreToolUse", "BeforeTool", "PermissionRequest":
		if len(e.Input.Questions) > 0 {
			return state(activity.Waiting, e.Input.Questions[0].Question)
		}
		if e.Kind == "PermissionRequest" {
			return state(activity.Waiting, strings.TrimSuffix("allow "+e.Tool+": "+cmp.Or(e.Input.Command, e.Input.FilePath), ": ")+"?")
		}
		return state(activity.Working, "")
	case "Notification":
		if e.Notification == "ToolPermission" && e.Details.Command != "" {
			return state(activity.Waiting, "allow "+e.Details.Command+"?")
		}
		if e.Notification == "ToolPermission" {
			return state(activity.Waiting, e.Message)
		}
	case "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "BeforeAgent", "AfterTool":
		return state(activity.Working, "")
	case "Stop", "StopFailure", "SubagentStop", "AfterAgent":
		if e.Kind == "Stop" && len(e.BackgroundTasks) > 0 { // it has only paused
			return state(activity.Working, "")
		}
		return state(activity.Done, cmp.Or(e.LastMessage, e.Response))
	case "Interrupt":
		return state(activity.Done, "interrupted")
	}
	return activity.Activity{}
}

// record stores what the event says, and calls for the user if the agent has started to wait.
func (e sessionEvent) record(ctx context.Context, loc *workspace.Location, key string, wt *store.Record) error {
	id := os.Getenv(workspace.TaskVariable)
	if _, err := slug.Parse(id); err != nil || !disk.Exists(loc.Store.Path("tasks", id+".json")) {
		id = ""
	}
	report := activity.Report{
		Activity: e.activity(), Process: proc.Client(), FromHooks: true,
		Subagent: e.Subagent, Transcript: e.Transcript, Pane: tmux.Own(),
	}
	report.AsksPermission = report.State == activity.Waiting && len(e.Input.Questions) == 0
	if report.State == "" {
		return nil
	}
	// A task's subagent may have a worktree of its own.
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

// rememberConversation passes over that of another agent which the task's own has started.
func (e sessionEvent) rememberConversation(s store.Store, key string, report activity.Report) {
	file := task.ConversationFile(s, report.Task)
	known := gitdir.Line(file, "")
	if e.Session == "" || e.Session == known || e.Subagent != "" {
		return
	}
	if before := activity.Read(s, key); known == "" || before == nil || before.Process == report.Process || before.Process.Life() == proc.Dead {
		_ = disk.WriteAtomic(file, []byte(e.Session+"\n")) // resume then uses the id that it gave the agent
	}
}
