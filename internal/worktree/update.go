package worktree

import (
	"cmp"
	"context"

	"github.com/agent-wt/git-agent-wt/internal/store"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
)

// Update is a change to a worktree's record. Its zero fields change nothing.
type Update struct {
	Landed    store.Landed
	Published store.Published
	// Branch and Target are new names. A branch that the user has named is theirs, and is never deleted.
	Branch, Target string
}

// Apply saves it.
func (u Update) Apply(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	return withLocked(ctx, w.Location, record, func(wt workspace.Worktree) error {
		wt.Landed = cmp.Or(u.Landed, wt.Landed)
		wt.Published = cmp.Or(u.Published, wt.Published)
		wt.Target = cmp.Or(u.Target, wt.Target)
		if u.Branch != "" {
			wt.Branch = u.Branch
			wt.OwnsBranch = false
		}
		return w.Save(wt.Record)
	})
}
