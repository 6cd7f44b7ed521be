package worktree

import (
	"cmp"
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Update is a change to a worktree's record. Its zero fields change nothing.
type Update struct {
	Landed    store.Landed
	Published store.Published
	// Branch and Target are new names.
	Branch, Target string
	// TargetID is set when Target is another branch, and not a new name of the same one.
	TargetID *string
	// SentFeedback are keys to add to the record's.
	SentFeedback []string
}

// Apply saves the change, under the name's lock.
func (u Update) Apply(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	return withLocked(ctx, w.Location, record, func(wt workspace.Worktree) error {
		u.change(wt.Record)
		return w.Save(wt.Record)
	})
}

func (u Update) change(record *store.Record) {
	record.Landed = cmp.Or(u.Landed, record.Landed)
	record.Published = cmp.Or(u.Published, record.Published)
	record.Target = cmp.Or(u.Target, record.Target)
	record.NoteSentFeedback(u.SentFeedback)
	if u.TargetID != nil {
		record.TargetID = *u.TargetID
	}
	if u.Branch != "" {
		record.Branch = u.Branch
		record.Renamed = record.IsMadeForWorktree()
		record.OwnsBranch = false
	}
}
