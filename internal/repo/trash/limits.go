package trash

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Expire deletes the entries that are older than keep, and finishes interrupted deletions.
func (t Trash) Expire(ctx context.Context, keep time.Duration) error {
	entries, _, err := t.All()
	for _, entry := range entries {
		// Keep an entry whose disk is not mounted. Without the entry, its files would never be deleted.
		if entry.Phase == Deleting || time.Since(entry.Worktree.Removal.At) > keep && entry.Reachable() {
			err = errors.Join(err, t.Change(ctx, entry.ID(), func(entry *Entry) error { return t.Delete(ctx, entry) }))
		}
	}
	return err
}

// Reachable reports whether the entry's files can be seen from here.
func (e *Entry) Reachable() bool { return disk.Exists(e.Dir) }

// Files returns the directory that holds the entry's files: the residue after a split, and otherwise the tree.
func (e *Entry) Files() string {
	if e.Phase == Residue {
		return e.residue()
	}
	return e.Tree()
}

// Cap shrinks the trash towards maxSize. It deletes only directories that can be made again, the largest first.
func (t Trash) Cap(ctx context.Context, maxSize int64) error {
	entries, _, err := t.All()
	for _, entry := range entries {
		if entry.Size == nil && (entry.Phase == Residue || entry.StaysWhole) {
			err = errors.Join(err, t.Change(ctx, entry.ID(), func(current *Entry) error {
				current.Size = new(t.Usage(current))
				entry.Size = current.Size
				return t.Put(current)
			}))
		}
	}
	total := totalSize(entries)
	if total <= maxSize {
		return err
	}
	for _, dir := range replaceableDirs(entries, maxSize) {
		if total <= maxSize {
			break
		}
		err = errors.Join(err, t.Change(ctx, dir.entryID, func(entry *Entry) error {
			if entry.Size == nil || !entry.canDrop(dir.path) { // it has changed since it was listed
				return nil
			}
			total -= dir.size
			return t.drop(entry, dir)
		}))
	}
	return err
}

// Irreplaceable is the space that the entries still take once Cap has dropped all that it may.
func Irreplaceable(entries []*Entry, maxSize int64) int64 {
	total := totalSize(entries)
	if total <= maxSize {
		return total
	}
	for _, dir := range replaceableDirs(entries, maxSize) {
		total -= dir.size
	}
	return total
}

// totalSize leaves out an entry that may still be split, because most of its files are about to leave the trash.
func totalSize(entries []*Entry) (total int64) {
	for _, entry := range entries {
		if entry.Size != nil && entry.Phase != Deleting {
			total += *entry.Size
		}
	}
	return total
}

func (t Trash) drop(entry *Entry, dir replaceable) error {
	if !slices.Contains(entry.Dropped, dir.path) {
		entry.Dropped = append(entry.Dropped, dir.path)
		*entry.Size -= dir.size
	}
	if err := t.Put(entry); err != nil {
		return err
	}
	return disk.RemoveTree(filepath.Join(entry.Files(), dir.path))
}
