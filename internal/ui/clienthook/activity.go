package clienthook

import (
	"context"
	"errors"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/slug"
)

// record stores what the event says, and tells the user if the agent has started to wait or has finished its turn.
func (e sessionEvent) record(ctx context.Context, loc *workspace.Location, key string, wt *store.Record) error {
	if e.Status == agent.Unknown {
		return nil
	}
	id := os.Getenv(workspace.TaskVariable)
	if _, err := slug.Parse(id); err != nil || !disk.Exists(loc.Store.Path("tasks", id+".json")) {
		id = ""
	}
	source := activity.Source{Client: e.client.Name, Process: proc.Client(), Pane: tmux.Own()}
	// The report is the task's only in the task's own worktree. A subagent may work in another.
	if id != "" && (wt.Path == "" || wt.Path == os.Getenv("AGENT_WT_PATH")) {
		source.Task = id
		e.rememberConversation(loc.Store, key, source)
		if e.Status == agent.Ready && hasPrompt(loc.Store, id) {
			e.Status = agent.Working
		}
	} else if id != "" && e.Subagent != "" {
		e.tellParent(ctx, id, source)
	}
	change, err := activity.Record(ctx, loc.Store, key, source, e.Event)
	if change == (activity.Change{}) || err != nil {
		return err
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return err
	}
	facts := branch.VettedFacts(ctx, loc, wt, w.RepoDir())
	if change.Reason != "" {
		return activity.CallForAttention(ctx, w, facts, change.Reason)
	}
	var saveErr error
	if source.Task == "" { // a task's supervisor takes the checkpoint
		saveErr = startSavingTurn(ctx, w, wt)
	}
	if isHeadless(loc.Store, source.Task) || activity.IsNested(loc.Store, key) {
		return saveErr
	}
	return errors.Join(saveErr, activity.AnnounceTurn(ctx, w, facts, source.Task, agent.Shorten(e.Message)))
}

// isHeadless reports a task whose supervisor announces the turn, once the agent has ended. id may be "".
func isHeadless(s store.Store, id string) bool {
	if id == "" {
		return false
	}
	record, _ := task.Read(s, id)
	return record != nil && record.IsHeadless()
}

// hasPrompt reports whether a task was started with a prompt, on which its new session is about to work.
func hasPrompt(s store.Store, id string) bool {
	record, _ := task.Read(s, id)
	return record != nil && record.Preset != nil && record.Preset.Prompt != ""
}

// tellParent records the event of a subagent that has a worktree of its own for its task too, because its
// questions appear on the task's screen.
func (e sessionEvent) tellParent(ctx context.Context, task string, source activity.Source) {
	path := os.Getenv("AGENT_WT_PATH")
	if path == "" {
		return
	}
	if loc, wt, found := app.OpenAround(ctx, path); found {
		source.Task = task
		_, _ = activity.Record(ctx, loc.Store, wt.ID, source, e.Event) // the subagent's own report still tells the user
	}
}

// rememberConversation saves the session id for resume. It ignores an agent that the task's agent has started.
func (e sessionEvent) rememberConversation(s store.Store, key string, source activity.Source) {
	file := task.ConversationFile(s, source.Task)
	known := gitdir.Line(file, "")
	if e.Session == "" || e.Session == known || e.Subagent != "" {
		return
	}
	before := activity.Read(s, key)
	if known == "" || before == nil || before.Process == source.Process || before.Process.Life() == proc.Dead {
		// Without the file, resume uses the id that run gave the agent.
		_ = disk.WriteAtomic(file, []byte(e.Session+"\n"))
	}
}
