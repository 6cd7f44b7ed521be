package clienthook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/slug"
)

// sessionEvent is one event of a client's session.
type sessionEvent struct {
	agent.Event
	client *agent.Client
}

// ServeEvent handles one event of a client's session, and returns the answer for stdout.
func ServeEvent(ctx context.Context, clientName string, input io.Reader) (string, error) {
	client := agent.Named(clientName)
	if client == nil {
		return "", fmt.Errorf("%.40q is not a known client", clientName)
	}
	event, err := client.ReadEvent(input)
	if err != nil {
		return "", err
	}
	e := sessionEvent{event, client}
	if e.Status == agent.SessionEnded {
		return "", e.endSession(ctx)
	}
	if answer := e.openEntered(ctx); answer != "" {
		return answer, nil
	}
	loc, wt, found := e.worktree(ctx)
	if found {
		recordErr := e.record(ctx, loc, wt.ID, wt.Record)
		news, newsErr := e.catchUp(ctx, loc.Store, wt.ID)
		refusal, err := e.beforeTool(ctx, loc, wt)
		return cmp.Or(refusal, news), errors.Join(recordErr, newsErr, err)
	}
	// A task without a worktree reports under its own id.
	id, err := slug.Parse(os.Getenv(workspace.TaskVariable))
	if err != nil {
		return "", nil
	}
	if loc, err = app.Open(ctx, os.Getenv("AGENT_WT_MAIN"), workspace.Console{}); err != nil {
		return "", err
	}
	return "", e.record(ctx, loc, slug.Flatten(id), &store.Record{Name: id})
}

// worktree finds the worktree that the agent is in. If the agent has left it, it finds the worktree of the agent's task.
func (e sessionEvent) worktree(ctx context.Context) (*workspace.Location, workspace.Worktree, bool) {
	dirs := []string{cmp.Or(e.Cwd, ".")}
	if os.Getenv(workspace.TaskVariable) != "" {
		dirs = append(dirs, os.Getenv("AGENT_WT_PATH"))
	}
	for _, dir := range lists.Distinct(dirs...) {
		if loc, wt, found := app.OpenAround(ctx, dir); found {
			return loc, wt, true
		}
	}
	return nil, workspace.Worktree{}, false
}
