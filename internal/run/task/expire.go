package task

import (
	"context"
	"errors"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Expire concludes the lost tasks of which nothing lives, and deletes the records and logs of tasks that have been over for trash.keep.
// A remote task that has not come back stays: its record says where its work is.
func Expire(ctx context.Context, w *workspace.Workspace) error {
	loc := w.Location
	ids, err := table(loc.Store).Keys()
	for _, id := range ids {
		// One that never started may still be sent again.
		if record, _ := table(loc.Store).Get(id); record != nil && record.Started && record.hasDied() {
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
		if fault.Is(readErr, fault.Damaged) || record != nil && (record.Ended() || record.hasDied()) {
			err = errors.Join(err, erase(loc.Store, id))
		}
		unlock()
	}
	return err
}
