package mcp

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/rewind"
)

func (c *connection) addCheckpointTools() {
	offer(c, "checkpoint_worktree", adds, "Save a worktree's files, index and HEAD, such as before a risky step. It makes no commit.", takeCheckpoint)
	offer(c, "list_checkpoints", reads, "List a worktree's checkpoints, newest first. In each, lost names the files whose work had just disappeared.", listCheckpoints)
	offer(c, "rewind_worktree", removes, "Put a worktree that this connection created or entered back to a checkpoint. "+
		"The result's undo is the checkpoint of the state before. Read files again afterwards.", c.rewind)
}

type checkpointInput struct {
	Named
	Message string `json:"message,omitempty" jsonschema:"What the checkpoint holds."`
}

func takeCheckpoint(ctx context.Context, loc *workspace.Location, in checkpointInput) (*checkpoint.Listing, error) {
	w, wt, err := in.load(ctx, loc)
	if err != nil {
		return nil, err
	}
	return checkpoint.ByHand(ctx, w, wt, in.Message)
}

func listCheckpoints(ctx context.Context, loc *workspace.Location, in Named) (*checkpoint.Listing, error) {
	w, _, err := in.load(ctx, loc)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	return checkpoint.List(ctx, w, in.Name)
}

type rewindInput struct {
	Named
	To    string   `json:"to,omitempty" jsonschema:"A checkpoint's id. The default is the newest that differs from the present."`
	Paths []string `json:"paths,omitempty" jsonschema:"Only these files or directories, relative to the top of the worktree."`
}

func (c *connection) rewind(ctx context.Context, loc *workspace.Location, in rewindInput) (*rewind.Rewound, error) {
	w, wt, err := in.load(ctx, loc)
	if err == nil {
		err = c.checkOwn(loc, wt)
	}
	if err != nil {
		return nil, err
	}
	result, err := rewind.Rewind(ctx, w, wt.Name, rewind.Options{To: in.To, Paths: in.Paths})
	if result != nil && result.Created {
		if again, findErr := loc.Find(ctx, result.Name); findErr == nil {
			c.entered[identity{loc.Store.Dir, again.ID}] = true
		}
	}
	return result, err
}

// checkOwn refuses to rewrite the files of a worktree that may be someone else's.
func (c *connection) checkOwn(loc *workspace.Location, wt workspace.Worktree) error {
	if which := (identity{loc.Store.Dir, wt.ID}); c.created[which] || c.entered[which] {
		return nil
	}
	return advise(fault.New(fault.Refused, "this connection has neither created nor entered %s", wt.Name), "leave it, or ask the user")
}
