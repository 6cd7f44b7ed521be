package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
)

// A checkpoint holds an SQLite database that setup copied as one file, with every committed row. It does not hold
// the database's companions: its write-ahead log, the log's index and its journal.

// databasePatience is how long to wait for a locked database. It is short, because an agent may be waiting too.
const databasePatience = 250 * time.Millisecond

var errTooLarge = errors.New("the database is too large for a checkpoint")

// copiedDatabases lists the copies of setup that are SQLite databases now.
func copiedDatabases(wt workspace.Worktree) (names []string) {
	for _, copied := range wt.Copies {
		if sqlite.IsDatabase(filepath.Join(wt.Path, copied.Path)) {
			names = append(names, copied.Path)
		}
	}
	return names
}

// unsettledDatabases lists the copied databases whose main file may not be their whole state.
func unsettledDatabases(wt workspace.Worktree) []string {
	isSettled := func(name string) bool { return !sqlite.IsUnsettled(filepath.Join(wt.Path, name)) }
	return slices.DeleteFunc(copiedDatabases(wt), isSettled)
}

func companionsOf(databases []string) (names []string) {
	for _, database := range databases {
		names = append(names, sqlite.Companions(database)...)
	}
	return names
}

// readDatabase returns the bytes of a database as of its last commit.
func readDatabase(ctx context.Context, path string) ([]byte, error) {
	var data bytes.Buffer
	err := sqlite.Read(ctx, path, databasePatience, func(state *sqlite.State) error {
		if state.Size() > largestFile {
			return errTooLarge
		}
		data.Reset()
		data.Grow(int(state.Size()))
		return state.Stream(&data)
	})
	return data.Bytes(), err
}

// explainLeftDatabase tells the user how to get a database back that has a log. A killed app leaves its log behind,
// but no lock can prove that the app is gone: one in a virtual machine does not share our locks.
func (l Log) explainLeftDatabase(wt workspace.Worktree, name string, target *Record) {
	l.w.Note("%s has a log beside it, so it may be open; stop your app, close the log with 'sqlite3 %s .tables', "+
		"and rewind again with --to %s", name, shellescape.Quote(filepath.Join(wt.Path, name)), target.ID())
}

// dropStrayCompanions deletes what a deleted database has left behind, before the move puts that database back.
// SQLite would lay the old log over the new file, and mix the pages of two databases.
func (m *Move) dropStrayCompanions(name string) error {
	isCopy := slices.ContainsFunc(m.wt.Copies, func(copied store.Copy) bool { return copied.Path == name })
	if !isCopy || !sqlite.IsDatabase(m.ready[name]) || sqlite.IsDatabase(filepath.Join(m.wt.Path, name)) {
		return nil
	}
	saved := m.target.byPath()
	for _, companion := range sqlite.Companions(name) {
		if saved[companion].ID != "" { // an earlier release saved it together with the main file
			continue
		}
		if err := disk.Remove(filepath.Join(m.wt.Path, companion)); err != nil {
			return err
		}
	}
	return nil
}
