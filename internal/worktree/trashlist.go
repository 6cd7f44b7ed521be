package worktree

import (
	"context"
	"errors"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// TrashEntry is a removal as results show it.
type TrashEntry struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Path      string    `json:"path"`
	Branch    *string   `json:"branch"`
	Head      *string   `json:"head"`
	RemovedAt time.Time `json:"removedAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	Size      int64     `json:"size"`
	// Files is where its changed and ignored files lie now.
	Files string `json:"files"`
	// Dropped are the ignored directories that restore cannot bring back.
	Dropped []string `json:"dropped"`
	// HalfMade marks what a killed add left. Only its id restores it.
	HalfMade bool `json:"halfMade"`
}

// TrashList is the result of trash and of trash empty.
type TrashList struct {
	Entries []TrashEntry `json:"entries"`
}

// ListTrash returns the entries that are at least as old as olderThan, newest first. name, if set, is the name or id of
// the entries to list.
func ListTrash(w *workspace.Workspace, name string, olderThan time.Duration) (*TrashList, error) {
	entries, unreadable, err := w.Trash().All()
	for _, bad := range unreadable {
		w.Warn("%v", bad.Err)
	}
	if name != "" {
		entries = slices.DeleteFunc(entries, func(e *trash.Entry) bool { return !e.Matches(w.Absolute(name)) })
		if len(entries) == 0 {
			return nil, trash.NotFound(name)
		}
	}
	list := &TrashList{Entries: []TrashEntry{}}
	for _, entry := range entries {
		removal := entry.Worktree.Removal
		if entry.Phase != trash.Deleting && (olderThan == 0 || time.Since(removal.At) >= olderThan) {
			list.Entries = append(list.Entries, TrashEntry{
				ID: entry.ID(), Name: entry.Worktree.Name, Path: entry.Worktree.Path,
				Branch: phrase.Known(removal.HeadBranch), Head: phrase.Known(removal.HeadCommit),
				RemovedAt: removal.At.Truncate(time.Second), ExpiresAt: removal.At.Add(time.Duration(w.Settings.Trash.Keep)).Truncate(time.Second),
				Size: w.Trash().Usage(entry), Files: entry.Files(),
				Dropped: phrase.List(slices.Concat(entry.Dropped, entry.HandedOn, pool.LostInstall(w, entry))), HalfMade: removal.From == store.Creating,
			})
		}
	}
	return list, err
}

// EmptyTrash deletes exactly the listed entries, for good. It returns the entries that it has deleted.
func EmptyTrash(ctx context.Context, w *workspace.Workspace, list *TrashList) (*TrashList, error) {
	deleted := &TrashList{Entries: []TrashEntry{}}
	var problems []error
	for _, listed := range list.Entries {
		problems = append(problems, w.Trash().Change(ctx, listed.ID, func(entry *trash.Entry) error {
			err := w.Trash().Delete(ctx, entry)
			if err != nil {
				return err
			}
			deleted.Entries = append(deleted.Entries, listed)
			return forgetCheckpoints(ctx, w, &entry.Worktree)
		}))
	}
	if left := store.Undeletable(w.Root()); len(deleted.Entries) > 0 && disk.Exists(left) {
		w.Warn("some files belong to another user; delete them with: sudo rm -rf %s", shellescape.Quote(left))
	}
	return deleted, errors.Join(problems...)
}

// forgetCheckpoints deletes the checkpoints of a worktree whose trash entry is gone. They stay while the worktree
// lives on, as after rewind has brought it back, or while it has another entry.
func forgetCheckpoints(ctx context.Context, w *workspace.Workspace, gone *store.Record) error {
	records, unreadableRecords, recordsErr := w.Store.Worktrees().All()
	entries, unreadableEntries, entriesErr := w.Trash().All()
	if err := errors.Join(recordsErr, entriesErr); err != nil || len(unreadableRecords)+len(unreadableEntries) > 0 {
		return err
	}
	for _, entry := range entries {
		records = append(records, &entry.Worktree)
	}
	log := checkpoint.Of(w, gone.Name)
	checkpoints, err := log.All()
	if err != nil {
		return err
	}
	unneeded := checkpoint.Lineage(checkpoints, gone.ID)
	for _, record := range records {
		for id := range checkpoint.Lineage(checkpoints, record.ID) {
			delete(unneeded, id)
		}
	}
	for id := range unneeded {
		err = errors.Join(err, log.Forget(ctx, id))
	}
	return err
}
