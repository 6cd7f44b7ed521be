package store

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// LockName names a kernel file lock. Take them in this order: housekeeping,
// prepare, merge, sync, check, name, install, checkpoints, checkout, trash entry, spare, fetch, repository.
type LockName string

// The locks that exist once in each repository.
const (
	HousekeepingLock LockName = "housekeeping"
	MergeLock        LockName = "merge"
	FetchLock        LockName = "fetch"
	SyncLock         LockName = "sync"
	// CheckLock covers the checkout in which hooks.check runs.
	CheckLock LockName = "check"
	// PrepareLock is held by the one process that prepares spares.
	PrepareLock LockName = "prepare"
	// InstallLock is held while hooks.prepare runs, in whichever checkout.
	InstallLock LockName = "install"
	// CheckoutLock makes large checkouts take turns.
	CheckoutLock LockName = "checkout"
	// RepositoryLock is short, and covers git's shared state and the slots.
	RepositoryLock LockName = "repository"
)

// NameLock covers one worktree, and the names that differ from it only by case.
func NameLock(flat string) LockName {
	return LockName("name-" + strings.ToLower(flat))
}

// ItemLock covers one trash entry, spare, task or session.
func ItemLock(kind, id string) LockName { return LockName(kind + "-" + id) }

// HeldEnv tells hooks that call us which locks their callers hold.
const HeldEnv = "AGENT_WT_LOCKS"

// Nested reports whether this command was started by one that holds locks, as from a hook.
func Nested() bool { return inherited[0] != "" }

// Lock waits for a lock. It fails at once when the holder is waiting for us.
func (s Store) Lock(ctx context.Context, name LockName) (unlock func(), err error) {
	unlock, err = s.TryLock(name)
	if unlock != nil || err != nil {
		return unlock, err
	}
	if slices.Contains(inherited, s.Path("locks", string(name))) {
		return nil, fault.New(fault.Busy, "the command that started this hook holds the lock %q", name).
			Try("run this command after the hook, not from it")
	}
	type outcome struct {
		unlock func()
		err    error
	}
	taken := make(chan outcome)
	go func() {
		unlock, err := s.acquire(name, func(l *flock.Flock) (bool, error) { return true, l.Lock() })
		select {
		case taken <- outcome{unlock, err}:
		case <-ctx.Done():
			if unlock != nil {
				unlock()
			}
		}
	}()
	select {
	case got := <-taken:
		return got.unlock, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// TryLock takes a lock without waiting. It returns a nil unlock if the lock is already held.
func (s Store) TryLock(name LockName) (unlock func(), err error) {
	return s.acquire(name, (*flock.Flock).TryLock)
}

// With runs do under a lock.
func (s Store) With(ctx context.Context, name LockName, do func() error) error {
	unlock, err := s.Lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// Held reports whether anyone holds the lock, without writing anything.
func (s Store) Held(name LockName) bool {
	lock := flock.New(s.Path("locks", string(name)), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !disk.Absent(err)
}

// acquire takes a lock by calling take. Unlocking deletes the lock file, so that files for generated names do
// not pile up. A waiter may therefore get the lock of a deleted file, and then starts over.
func (s Store) acquire(name LockName, take func(*flock.Flock) (bool, error)) (func(), error) {
	path := s.Path("locks", string(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	for {
		lock := flock.New(path, flock.SetPermissions(0o666))
		if ok, err := take(lock); !ok || err != nil {
			return nil, err
		}
		locked, err := lock.Stat()
		if err != nil {
			_ = lock.Close()
			return nil, err
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(locked, named) {
			if name == RepositoryLock {
				s.takeOver(path, locked)
			}
			noteHeld(path, true)
			return sync.OnceFunc(func() {
				noteHeld(path, false)
				_ = os.Remove(path)
				_ = lock.Close()
			}), nil
		}
		_ = lock.Close()
	}
}

// inherited are the locks of the commands that wait for this one.
var inherited = strings.Split(os.Getenv(HeldEnv), "\n")

// held lists the locks that this process holds.
var held struct {
	sync.Mutex
	paths []string
}

func noteHeld(path string, holding bool) {
	held.Lock()
	defer held.Unlock()
	if holding {
		held.paths = append(held.paths, path)
	} else if at := slices.Index(held.paths, path); at >= 0 {
		held.paths = slices.Delete(held.paths, at, at+1)
	}
}

// HeldLocks returns the NAME=VALUE pair that tells a child process which locks its callers hold. If the child
// needs one of them, it fails instead of waiting for ever.
func HeldLocks() string {
	held.Lock()
	defer held.Unlock()
	return HeldEnv + "=" + strings.TrimSpace(strings.Join(slices.Concat(inherited, held.paths), "\n"))
}

// takeOver cleans up after a killed holder of the repository lock, and marks the lock file as in use.
// Unlocking deletes the file, so an existing mark means that the last holder was killed.
func (s Store) takeOver(path string, found fs.FileInfo) {
	if found.Size() > 0 {
		gitdir.RemoveStaleLocks(filepath.Dir(s.Dir), found.ModTime(), false)
		_ = disk.Touch(path)
	}
	_ = os.Truncate(path, 1) // unlike a write, this works on a full disk
}

// IfFree runs do under a lock. It does nothing if someone else holds the lock.
func (s Store) IfFree(name LockName, do func() error) error {
	unlock, err := s.TryLock(name)
	if unlock == nil {
		return err
	}
	defer unlock()
	return do()
}
