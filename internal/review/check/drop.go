package check

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// Dropped is the result of check --drop.
type Dropped struct {
	// Dropped is false if there was no checkout.
	Dropped bool `json:"dropped"`
}

// Drop deletes the check's checkout with its build caches. Results and remembered passes stay.
func Drop(ctx context.Context, w *workspace.Workspace) (*Dropped, error) {
	if pool.CheckPlaces(w) == nil {
		return &Dropped{}, nil
	}
	if err := Recover(ctx, w); err != nil { // a killed check still needs its teardown
		return nil, err
	}
	if err := pool.DropCheckCheckout(w, 0); err != nil {
		return nil, err
	}
	if pool.CheckPlaces(w) != nil {
		return nil, fault.New(fault.Refused, "a check is using its checkout").Try("try again when it has ended")
	}
	return &Dropped{Dropped: true}, store.EmptyJunk(w.Root())
}
