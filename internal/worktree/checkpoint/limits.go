package checkpoint

import (
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

const (
	// keptInFull is how many of the newest checkpoints are never thinned out.
	keptInFull = 100
	thinEvery  = 25
)

// worth orders the checkpoints for deletion.
type worth int

const (
	ordinary worth = iota
	// marked checkpoints have the user's message, can undo a rewind or a sync, or come just before or after a loss of
	// work.
	marked
	// essential checkpoints are each worktree's newest, and the two around its latest loss of work. The earlier of the
	// two holds the work, and the later is the only record of the loss.
	essential
)

// worths rates records that are ordered newest first.
func worths(records []*Record) []worth {
	rated := make([]worth, len(records))
	sawLoss := false
	for i, record := range records {
		isNewest := i == 0 || records[i-1].WorktreeID != record.WorktreeID
		if isNewest {
			sawLoss = false
		}
		beforeLoss := !isNewest && len(records[i-1].Lost) > 0 && records[i-1].Number == record.Number+1
		switch {
		case isNewest, !sawLoss && (beforeLoss || len(record.Lost) > 0):
			rated[i] = essential
		case beforeLoss, len(record.Lost) > 0, record.Message != "" && record.Reason == Manual, record.Reason == BeforeRewind, record.Reason == BeforeSync:
			rated[i] = marked
		}
		sawLoss = sawLoss || beforeLoss
	}
	return rated
}

// thin deletes ordinary checkpoints that lie close together. It keeps the newest keptInFull, then one for each ten
// minutes of the last day, and one for each earlier day.
func (l Log) thin(ctx context.Context) error {
	records, err := l.All()
	var dropped []*Record
	var lastKept time.Time
	for i, rating := range worths(records) {
		period := 10 * time.Minute
		if time.Since(records[i].At) > 24*time.Hour {
			period = 24 * time.Hour
		}
		if at := records[i].At.Truncate(period); i < keptInFull || rating > ordinary || !at.Equal(lastKept) {
			lastKept = at
		} else {
			dropped = append(dropped, records[i])
		}
	}
	return errors.Join(err, l.drop(ctx, dropped))
}

func objectsOf(record *Record, state *State) []string {
	ids := append([]string{record.State}, record.Packs...)
	for _, one := range state.Files {
		ids = append(ids, one.ID)
	}
	if state.Paused != nil {
		for _, one := range state.Paused.Files {
			ids = append(ids, one.ID)
		}
	}
	return lists.Distinct(ids...)
}

// objects lists what a checkpoint needs, as far as its state can be read.
func (l Log) objects(record *Record) ([]string, error) {
	state, err := l.State(record)
	if err != nil {
		return objectsOf(record, &State{}), err
	}
	return objectsOf(record, state), nil
}

// sizeOf is the space that an object takes, in whole blocks.
func (l Log) sizeOf(id string) int64 {
	info, err := os.Stat(l.object(id))
	if err != nil {
		return 0
	}
	return inBlocks(info.Size())
}

func inBlocks(size int64) int64 { return max(size+block-1, block) / block * block }

const block = 4096

// drop deletes checkpoints, and then the objects that no other needs.
func (l Log) drop(ctx context.Context, dropped []*Record) error {
	if len(dropped) == 0 {
		return nil
	}
	return l.w.Store.With(ctx, l.lock(), func() error {
		for _, record := range dropped {
			if err := l.records().Delete(record.ID()); err != nil {
				return err
			}
		}
		return l.deleteUnneeded()
	})
}

func (l Log) deleteUnneeded() error {
	records, err := l.All()
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return disk.RemoveTree(l.path())
	}
	needed := map[string]bool{}
	for _, record := range records {
		ids, err := l.objects(record)
		if err != nil && l.has(record.State) && !errors.Is(err, gzip.ErrChecksum) { // it may be readable later
			return err
		}
		maps.Copy(needed, lists.Set(ids))
	}
	entries, err := os.ReadDir(l.path("content"))
	for _, entry := range entries {
		if !needed[entry.Name()] {
			err = errors.Join(err, os.Remove(l.object(entry.Name())))
		}
	}
	return err
}

func allLogs(w *workspace.Workspace) (logs []Log) {
	entries, _ := os.ReadDir(w.Store.Path(logsDir))
	for _, entry := range entries {
		logs = append(logs, Log{w, entry.Name()})
	}
	return logs
}

// Expire deletes the checkpoints that are older than trash.keep. A worktree's essential checkpoints are kept until the
// worktree leaves the trash.
func Expire(ctx context.Context, w *workspace.Workspace) error {
	logs := allLogs(w)
	if len(logs) == 0 {
		return nil
	}
	records, _, recordsErr := w.Store.Worktrees().All()
	entries, _, trashErr := w.Trash().All()
	err := errors.Join(recordsErr, trashErr)
	if err != nil {
		return err
	}
	exists := map[string]bool{}
	for _, record := range records {
		exists[record.ID] = true
	}
	for _, entry := range entries {
		exists[entry.Worktree.ID] = true
	}
	for _, l := range logs {
		var expired []*Record
		all, _ := l.All() // a newer release's are left alone
		for i, rating := range worths(all) {
			if time.Since(all[i].At) > time.Duration(w.Settings.Trash.Keep) && (rating < essential || !exists[all[i].WorktreeID]) {
				expired = append(expired, all[i])
			}
		}
		err = errors.Join(err, l.drop(ctx, expired))
	}
	return errors.Join(err, Cap(ctx, w))
}

// OfWorktree returns the checkpoints of one worktree that has had the name, newest first.
func (l Log) OfWorktree(id string) ([]*Record, error) {
	records, err := l.All()
	return slices.DeleteFunc(records, func(record *Record) bool { return record.WorktreeID != id }), err
}

// Forget deletes all checkpoints of one worktree.
func (l Log) Forget(ctx context.Context, worktreeID string) error {
	records, err := l.OfWorktree(worktreeID)
	return errors.Join(err, l.drop(ctx, records))
}
