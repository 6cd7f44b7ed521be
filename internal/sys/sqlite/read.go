package sqlite

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

// ErrBusy means that another program kept the database locked, or kept changing it without SQLite's locks.
var ErrBusy = errors.New("another program keeps this SQLite database locked")

// span is a range of bytes that SQLite locks.
type span struct{ start, length int64 }

var (
	// These are in the main file. A writer holds reserved for its whole transaction, pending while it waits for
	// readers to finish, and shared while it changes the file.
	pending  = span{1 << 30, 1}
	reserved = span{1<<30 + 1, 1}
	shared   = span{1<<30 + 2, 510}
	// firstReaders are read locks 0 and 1, in the log's index. A checkpoint needs lock 0 to write to the main file.
	// A writer needs lock 1 to start the log again. Neither is needed to commit.
	firstReaders = span{123, 2}
)

// Read calls use while the database's main file cannot change, and then verifies that what use saw was one committed
// state. While the database is busy it tries again for as long as patience allows, so use must be safe to repeat.
func Read(ctx context.Context, path string, patience time.Duration, use func(*State) error) error {
	deadline := time.Now().Add(patience)
	for {
		err := readOnce(path, use)
		if !errors.Is(err, ErrBusy) || time.Now().After(deadline) {
			return err
		}
		// A blocking lock could not be interrupted. A busy writer leaves only short gaps, so try often.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
}

func readOnce(path string, use func(*State) error) error {
	main, err := os.Open(path)
	if err != nil {
		return err
	}
	defer main.Close()
	if err := lockAsReader(main); err != nil {
		return err
	}
	defer unlock(main, shared)
	index, err := openCompanion(path + indexSuffix)
	if err != nil {
		return err
	}
	if index != nil {
		defer index.Close()
		if err := lockShared(index, firstReaders); err != nil {
			return err
		}
		defer unlock(index, firstReaders)
	}

	before, err := main.Stat()
	if err != nil {
		return err
	}
	state := &State{main: main, size: before.Size()}
	defer state.closeSource()
	err = state.findReplacements()
	if err == nil {
		err = use(state)
	}

	// A first connection makes the index, and we hold no lock in that. Its checkpoints may have gone unseen.
	_, indexErr := os.Stat(path + indexSuffix)
	wasOpened := index == nil && indexErr == nil
	if wasOpened || !isUnchanged(path, before) || !state.hasSameSource() {
		return ErrBusy // any other error may be a result of the change
	}
	return err
}

// lockAsReader takes SQLite's SHARED lock. It gives way to a writer that is waiting.
func lockAsReader(main *os.File) error {
	if err := lockShared(main, pending); err != nil {
		return err
	}
	defer unlock(main, pending)
	return lockShared(main, shared)
}

// openCompanion returns nil for a file that does not exist.
func openCompanion(path string) (*os.File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

// isUnchanged notices a file that was replaced, and a writer whose locks we do not share, as in a virtual machine.
func isUnchanged(path string, before fs.FileInfo) bool {
	now, err := os.Stat(path)
	if err != nil {
		return false
	}
	return os.SameFile(before, now) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}
