package task

import (
	"context"
	"errors"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Expire tidies up old tasks. It finishes the lost tasks that have no process left, and deletes the records and logs
// of tasks that have been over for trash.keep. A remote task whose result has not arrived is kept, because its record
// says where the work is. So is a task that was cut off.
func Expire(ctx context.Context, w *workspace.Workspace) error {
	loc := w.Location
	ids, err := table(loc.Store).Keys()
	for _, id := range ids {
		// A task that never started is not finished here: its sender may still send it again.
		record, _ := table(loc.Store).Get(id)
		hasDied := record != nil && (record.Started || record.Result != nil) && record.hasDied()
		isGivenUp := record != nil && record.CutOff && !record.isUnfinished(loc.Store)
		if hasDied || isGivenUp {
			err = errors.Join(err, finishLost(ctx, loc, id))
		}
		if time.Since(disk.ModTime(table(loc.Store).File(id))) < time.Duration(w.Settings.Trash.Keep) {
			continue
		}
		unlock, lockErr := loc.Store.TryLock(lockOf(id))
		err = errors.Join(err, lockErr)
		if unlock == nil {
			continue
		}
		record, readErr := table(loc.Store).Get(id)
		isOver := record != nil && (record.Ended() || record.hasDied()) && !record.isUnfinished(loc.Store)
		if fault.Is(readErr, fault.Damaged) || isOver {
			err = errors.Join(err, erase(loc.Store, id))
		}
		unlock()
	}
	return errors.Join(err, worktree.DropStaleReservations(ctx, loc))
}

// ExpireReports deletes the old reports of agents. It keeps the report of a task that was cut off, because resume
// reads from it whether the agent was done.
func ExpireReports(w *workspace.Workspace) error {
	records, err := all(w.Location)
	if err != nil {
		return err
	}
	pending := map[string]bool{}
	for _, record := range records {
		pending[record.ID] = !record.Ended() || record.IsCutOff(w.Store)
	}
	return activity.Expire(w.Store, time.Duration(w.Settings.Trash.Keep), pending)
}
