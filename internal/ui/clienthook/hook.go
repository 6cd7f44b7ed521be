// Package clienthook serves the hooks of agent clients. It creates and removes the worktrees that a client asks
// for, records what an agent is doing, and steps in before its tool calls.
package clienthook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
	"github.com/agent-wt/git-agent-wt/slug"
)

const (
	createEvent = agent.WorktreeCreate
	removeEvent = agent.WorktreeRemove
	maxPayload  = 1 << 20
)

// Event is what Claude Code tells a worktree hook.
type Event struct {
	Kind         string `json:"hook_event_name"`
	Cwd          string `json:"cwd"`
	Name         string `json:"name"`
	Session      string `json:"session_id"`
	WorktreePath string `json:"worktree_path"`
}

// ReadEvent decodes one object. It does not wait for the end of the input, which the client may keep open.
func ReadEvent(input io.Reader) (Event, error) {
	malformed := func(format string, args ...any) (Event, error) {
		return Event{}, fault.New(fault.Usage, "the hook's payload "+format, args...).
			Try("this command is for Claude Code to call; 'git agent-wt install claude-code' sets that up")
	}
	var event Event
	limited := &io.LimitedReader{R: input, N: maxPayload}
	err := json.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop))).Decode(&event)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && limited.N == 0:
		return malformed("is larger than 1 MB")
	case isMistyped && mistyped.Field == "":
		return malformed("is a JSON %s, not an object", mistyped.Value)
	case isMistyped:
		return malformed("has a %s that is not a string", mistyped.Field)
	case errors.Is(err, io.EOF):
		return malformed("is empty")
	case err != nil:
		return malformed("is not one JSON object: %w", err)
	case event.Kind != createEvent && event.Kind != removeEvent:
		return malformed("has the hook_event_name %.40q, not %s or %s", event.Kind, createEvent, removeEvent)
	case event.Cwd != "" && !filepath.IsAbs(event.Cwd):
		return malformed("has a cwd that is not absolute")
	case event.Kind == createEvent && event.Name == "":
		return malformed("has no name")
	case event.Kind == removeEvent && !filepath.IsAbs(event.WorktreePath):
		return malformed("has no absolute worktree_path")
	}
	return event, nil
}

// Serve does what the event asks. It returns the path of a worktree that is ready, or "" after a removal.
func (e Event) Serve(ctx context.Context, console workspace.Console) (string, error) {
	if e.Kind == removeEvent {
		return "", e.remove(ctx, console)
	}
	name, err := slug.Parse(e.Name)
	if err != nil {
		return "", err
	}
	if e.Cwd != "" && !disk.IsDir(e.Cwd) {
		return "", fault.New(fault.NoRepository, "the session's directory %.200q does not exist", e.Cwd).Try("start the session in the repository")
	}
	loc, err := app.Open(ctx, e.Cwd, console)
	if err != nil {
		return "", err
	}
	defer app.Close(ctx, loc)
	added, err := worktree.Add(ctx, loc, worktree.AddOptions{Name: name, FetchDaily: true})
	if err != nil {
		return "", err
	}
	e.noteSubagent(loc, added.Worktree)
	return added.Path, nil
}

func (e Event) remove(ctx context.Context, console workspace.Console) error {
	if !disk.Exists(e.WorktreePath) {
		return nil
	}
	w, wt, err := e.find(ctx, e.Cwd, console)
	if err != nil { // the session may have moved on to another repository
		w, wt, err = e.find(ctx, e.WorktreePath, console)
	}
	if err == nil {
		defer app.Close(ctx, w.Location)
		// The MCP server of a session that began in the worktree stands there too, and may outlive the hook.
		_, err = worktree.Remove(ctx, w, []workspace.Worktree{wt}, worktree.RemoveOptions{Policy: verdict.Policy{ExceptMCPServer: true}})
	}
	switch {
	case (w == nil || fault.Is(err, fault.NotFound)) && !disk.Exists(e.WorktreePath): // a second copy of the hook came first
		return nil
	case fault.Is(err, fault.NoRepository):
		return fault.New(fault.NotFound, "%s is not one of our worktrees", e.WorktreePath).Try("see 'git agent-wt list'")
	}
	return err
}

func (e Event) find(ctx context.Context, dir string, console workspace.Console) (*workspace.Workspace, workspace.Worktree, error) {
	loc, err := app.Open(ctx, dir, console)
	if err != nil {
		return nil, workspace.Worktree{}, err
	}
	wt, err := loc.Find(ctx, e.WorktreePath)
	if err != nil {
		return nil, wt, err
	}
	w, err := loc.Load(ctx)
	return w, wt, err
}
