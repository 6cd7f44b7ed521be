package disk

import (
	"context"
	"errors"
	"hash"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
)

// How long to wait for a database that is locked. Queries take digests, so those give up soon.
const (
	copyPatience   = 5 * time.Second
	digestPatience = 250 * time.Millisecond
)

// errMayBeDatabase is how copyFile declines a file whose size is that of a database.
var errMayBeDatabase = errors.New("the file may be a database")

// isCompanion reports whether a file is the log, the index or the journal of a database beside it.
func isCompanion(file spot) bool {
	if !sqlite.HasCompanionName(file.name) {
		return false
	}
	_, found := sqlite.DatabaseOf(file.path())
	return found
}

// copyFileOrDatabase copies a regular file that another program may have open.
func copyFileOrDatabase(ctx context.Context, from, to spot) error {
	if err := copyFile(from, to, declineDatabases); !errors.Is(err, errMayBeDatabase) {
		return err
	}
	if !sqlite.IsDatabase(from.path()) {
		return copyFile(from, to, anyFile)
	}
	err := sqlite.Read(ctx, from.path(), copyPatience, func(state *sqlite.State) error {
		if err := Remove(to.path()); err != nil { // an earlier try made it
			return err
		}
		if err := copyFile(from, to, anyFile); err != nil || state.IsMainFile() {
			return err
		}
		return patch(to.path(), state)
	})
	if errors.Is(err, sqlite.ErrBusy) {
		return fault.New(fault.Busy, "%s: %w", from.path(), err).
			Try("end that program's transaction or close the database, and run the command again")
	}
	return err
}

// patch brings a copy of a database's main file to the committed state, and keeps its mode and time.
func patch(path string, state *sqlite.State) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	err = state.Patch(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return copyMetadata(path, info)
}

// hashDatabase hashes the bytes that CopyLive would write for a database.
func hashDatabase(sum hash.Hash, path string) error {
	return sqlite.Read(context.Background(), path, digestPatience, func(state *sqlite.State) error {
		sum.Reset()
		return state.Stream(sum)
	})
}
