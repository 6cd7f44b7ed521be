package gitdir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// indexCaches are the optional blocks that git rebuilds by itself.
var indexCaches = []string{"TREE", "UNTR", "FSMN", "EOIE", "IEOT"}

// DropIndexCaches rewrites an index without its caches. The cached trees of an
// index that git gc could not see may have been pruned, and an index that names
// them would make every later git gc fail. No git command drops them from an
// index that has conflicts.
func DropIndexCaches(path string, idLength int) error {
	extensions, err := ReadIndex(path, idLength, func(IndexEntry) {})
	if err != nil || len(extensions) == 0 {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	kept := data[:extensions[0].offset]
	for _, block := range extensions {
		if !slices.Contains(indexCaches, block.Name) {
			kept = append(kept, data[block.offset:block.offset+block.size]...)
		}
	}
	checksum := NewHash(idLength)
	checksum.Write(kept)
	// Git rehashes files that are as new as the index, so its time is part of its meaning.
	written := disk.ModTime(path)
	if err := disk.WriteAtomic(path, checksum.Sum(kept)); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, written)
}

// Index is the path of a git dir's index.
func Index(dir string) string { return filepath.Join(dir, "index") }

// CopyIndex copies a git dir's index, if it has one. The copy keeps the modification time, by which git knows
// which files it must read again.
func CopyIndex(ctx context.Context, dir, to string) error {
	err := disk.Remove(to)
	if err == nil {
		err = disk.Copy(ctx, Index(dir), to)
	}
	if err == nil || disk.Absent(err) {
		return nil
	}
	return errors.Join(err, disk.Remove(to)) // half a copy must not pass for an index
}

// ReplaceIndex replaces a git dir's index with a copy of from. Like git, it writes index.lock and renames it.
func ReplaceIndex(ctx context.Context, dir, from string) error {
	lock := Index(dir) + ".lock"
	if err := disk.Copy(ctx, from, lock); err != nil {
		return err
	}
	return os.Rename(lock, Index(dir))
}

// IndexLocked reports whether a git is changing the index, or died while it did.
func IndexLocked(dir string) bool { return disk.Exists(Index(dir) + ".lock") }

// IndexLockedWithin reports whether the index has a lock that is younger than age.
func IndexLockedWithin(dir string, age time.Duration) bool {
	return time.Since(disk.ModTime(Index(dir)+".lock")) < age
}

// IndexTime is when the index was last written, or zero if there is none.
func IndexTime(dir string) time.Time { return disk.ModTime(Index(dir)) }

// CheckIndexFree fails while another git has locked the index of the checkout at top.
func CheckIndexFree(dir, top string) error {
	if !IndexLocked(dir) {
		return nil
	}
	return fault.New(fault.Busy, "another git has locked the index in %s", top).
		Try("run the command again; if no git is running, delete index.lock in %s", dir)
}

// AwaitIndex waits up to two seconds for another git, such as an editor's git status, to unlock the index. It
// then fails as CheckIndexFree does. The checkout may have changed during the wait.
func AwaitIndex(dir, top string) error {
	for deadline := time.Now().Add(2 * time.Second); IndexLocked(dir) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	return CheckIndexFree(dir, top)
}
