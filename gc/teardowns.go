package gc

import (
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Teardown is a worktree or a check for which pre-remove did not run to its end, so that what its setup made may
// still exist. Its slot is not reused until Options.Dismiss names it.
type Teardown struct {
	// ID is the AGENT_WT_ID that it had.
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Path string    `json:"path"`
	Slot int       `json:"slot"`
	Port int       `json:"port"`
	Why  string    `json:"why"`
	At   time.Time `json:"at"`
}

func (r *Result) listTeardowns(w *workspace.Workspace) error {
	all, err := worktree.Teardowns(w)
	for _, left := range all {
		if !slices.Contains(r.Dismissed, left.ID) { // a dry run has left it
			r.Teardowns = append(r.Teardowns, Teardown{
				ID: left.ID, Name: left.Name, Path: left.Path, Slot: left.Slot, Port: left.Port,
				Why: left.Why, At: left.At,
			})
		}
	}
	return err
}
