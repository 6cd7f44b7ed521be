package gitdir

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// lockMark is the content of an index.lock of ours. Git never reads that file,
// so the mark can prove after a kill that no git holds the lock.
const lockMark = "locked by git agent-wt\n"

// IndexLock is git's own lock on a checkout's index. While it is held, git add and git commit fail there.
type IndexLock struct{ dir string }

// LockIndex takes the lock for the checkout at top, whose git dir is dir.
func LockIndex(dir, top string) (IndexLock, error) {
	if err := AwaitIndex(dir, top); err != nil {
		return IndexLock{}, err
	}
	file, err := os.OpenFile(Index(dir)+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return IndexLock{}, cmp.Or(CheckIndexFree(dir, top), err)
	}
	_, writeErr := file.WriteString(lockMark)
	if err := cmp.Or(writeErr, file.Close()); err != nil {
		return IndexLock{}, errors.Join(err, disk.Remove(file.Name()))
	}
	return IndexLock{dir}, nil
}

// NextIndex is where a new index is built, to take the place of the present one.
func NextIndex(dir string) string { return filepath.Join(dir, "agent-wt-next.index") }

// BeginNextIndex makes NextIndex a copy of the present index, and returns its path.
func (l IndexLock) BeginNextIndex(ctx context.Context) (string, error) {
	if err := DropNextIndex(l.dir); err != nil {
		return "", err
	}
	return NextIndex(l.dir), CopyIndex(ctx, l.dir, NextIndex(l.dir))
}

// Install makes NextIndex the checkout's index. The lock is still held afterwards.
func (l IndexLock) Install() error { return os.Rename(NextIndex(l.dir), Index(l.dir)) }

// DropNextIndex deletes a new index that will not be installed.
func DropNextIndex(dir string) error {
	return errors.Join(disk.Remove(NextIndex(dir)+".lock"), disk.Remove(NextIndex(dir)))
}

// UnlockIndex releases a lock that LockIndex took, also in a command that has since been killed.
// It never deletes the lock of a git.
func UnlockIndex(dir string) error {
	if !IsIndexLockOurs(dir) {
		return nil
	}
	return disk.Remove(Index(dir) + ".lock")
}

// IsIndexLockOurs reports whether the index has a lock that LockIndex took.
func IsIndexLockOurs(dir string) bool {
	content, _ := os.ReadFile(Index(dir) + ".lock")
	return string(content) == lockMark
}
