package trash

import (
	"cmp"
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

// Cap shrinks the trash towards maxSize, oldest entry first. It deletes only large ignored directories that
// hold no work. An entry that may still be split is not counted, because most of its files are about to leave
// the trash.
func (t Trash) Cap(ctx context.Context, maxSize int64) error {
	entries, _, err := t.All()
	var total int64
	for _, entry := range entries {
		if entry.Size == nil && (entry.Phase == Residue || entry.StaysWhole) {
			err = errors.Join(err, t.Change(ctx, entry.ID(), func(current *Entry) error {
				current.Size = new(t.Usage(current))
				entry.Size = current.Size
				return t.Put(current)
			}))
		}
		if entry.Size != nil {
			total += *entry.Size
		}
	}
	large := min(1e6, maxSize/10)
	for _, entry := range slices.Backward(entries) {
		if total > maxSize && entry.Size != nil && len(entry.Worktree.Removal.Disposable) > len(entry.Dropped) {
			err = errors.Join(err, t.Change(ctx, entry.ID(), func(entry *Entry) error { return t.dropLargeDirs(entry, &total, maxSize, large) }))
		}
	}
	return err
}

func (t Trash) dropLargeDirs(entry *Entry, total *int64, maxSize, large int64) error {
	if entry.Size == nil || entry.holdsMount() {
		return nil
	}
	sizes := map[string]int64{}
	dirs := slices.Clone(entry.Worktree.Removal.Disposable)
	for _, dir := range dirs {
		if !disk.Obstructed(entry.Files(), dir+"/") {
			sizes[dir] = disk.Usage(filepath.Join(entry.Files(), dir))
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, dir := range dirs {
		if *total <= maxSize || sizes[dir] <= large {
			break
		}
		if !slices.Contains(entry.Dropped, dir) {
			entry.Dropped = append(entry.Dropped, dir)
		}
		*entry.Size -= sizes[dir]
		*total -= sizes[dir]
		if err := t.Put(entry); err != nil {
			return err
		}
		if err := disk.RemoveTree(filepath.Join(entry.Files(), dir)); err != nil {
			return err
		}
	}
	return nil
}
