package mcp

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/session"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

func (c *connection) addSessionTools() {
	offer(c, "enter_worktree", adds, "Create a worktree, or resume the one of that name, and make it the place where you work. "+
		"From then on, use the result's cwd for every file and command. It counts as in use until exit_worktree.", c.enter)
	offer(c, "exit_worktree", removes, "Leave the worktree of enter_worktree, and work in the result's cwd again. "+
		"Removing it is refused while it holds work, and you are then still inside.", c.exit)
}

// entered is the connection's stay in a worktree.
type entered struct {
	identity
	session, name string
	// repoDir is a directory of the repository that outlasts the worktree.
	repoDir string
}

func (c *connection) enter(ctx context.Context, loc *workspace.Location, in createInput) (*session.Move, error) {
	if c.inside != nil {
		return nil, advise(fault.New(fault.Usage, "you are already in %s", c.inside.name), "call exit_worktree first, or create_worktree for another beside it")
	}
	moved, err := session.Enter(ctx, loc, session.Caller{ID: "mcp-" + store.NewID(), Kind: session.Program, Process: new(proc.Self())}, in.options())
	if err != nil {
		return nil, err
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	c.inside = &entered{identity{loc.Store.Dir, moved.Added.Worktree.ID}, moved.Session, moved.Name, w.RepoDir()}
	c.entered[c.inside.identity] = true
	if moved.Created {
		c.created[c.inside.identity] = true
	}
	moved.Created = c.created[c.inside.identity]
	return moved, nil
}

// exitAction is what becomes of a worktree on the way out.
type exitAction string

const (
	keepIt   exitAction = "keep"
	removeIt exitAction = "remove"
)

type exitInput struct {
	Action         exitAction `json:"action" jsonschema:"keep leaves the worktree and its branch. remove moves them to the trash, if this connection created the worktree."`
	DiscardChanges bool       `json:"discard_changes,omitempty" jsonschema:"With remove: despite uncommitted files and unpushed commits. Pass it only when the user wants that work dropped."`
	InRepo
}

func (c *connection) exit(ctx context.Context, _ *workspace.Location, in exitInput) (*session.Move, error) {
	if c.inside == nil {
		return nil, advise(fault.New(fault.NotFound, "you have entered no worktree"), "there is nothing to do; remove_worktree removes one from create_worktree")
	}
	if in.DiscardChanges && in.Action != removeIt {
		return nil, fault.New(fault.Usage, "discard_changes goes with the action remove")
	}
	loc, err := app.Open(ctx, c.inside.repoDir, c.Console)
	if err != nil {
		return nil, err
	}
	defer app.Close(ctx, loc) // this may be another repository than the call's
	var trashID *string
	if in.Action == removeIt {
		// The session would not do: a connection may also remove what it created before it entered.
		if trashID, err = c.removeEntered(ctx, loc, in.DiscardChanges); err != nil {
			return nil, err
		}
	}
	moved, err := session.Exit(ctx, loc, session.Caller{ID: c.inside.session}, session.ExitOptions{})
	if moved != nil {
		moved.TrashID, moved.Created = trashID, c.created[c.inside.identity]
	}
	if moved != nil || fault.Is(err, fault.NotFound) {
		c.inside = nil
	}
	return moved, err
}

func (c *connection) removeEntered(ctx context.Context, loc *workspace.Location, discardChanges bool) (trashID *string, err error) {
	record, err := loc.ByID(c.inside.name, c.inside.id)
	if record == nil {
		return nil, err
	}
	removals, err := c.removeOwn(ctx, loc, loc.Check(record), verdict.Allow{DiscardChanges: discardChanges}, "you are still inside; call again with the action keep")
	if err != nil {
		return nil, err
	}
	return removals.Removed[0].TrashID, nil
}

// hangUp ends the session of a client that has left, and keeps its worktree.
func (c *connection) hangUp(ctx context.Context) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	if c.inside == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	loc, err := app.Open(ctx, c.inside.repoDir, c.Console)
	if err != nil {
		return err
	}
	defer app.CloseQuery(ctx, loc) // the client may not wait for housekeeping
	_, err = session.Exit(ctx, loc, session.Caller{ID: c.inside.session}, session.ExitOptions{})
	return err
}
