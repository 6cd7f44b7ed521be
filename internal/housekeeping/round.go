// Package housekeeping does the work that no command should wait for, and chooses what gc removes.
//
// One round runs at a time. It removes worktrees only through the same code as remove.
package housekeeping

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

func round(ctx context.Context, loc *workspace.Location) error {
	w, err := loc.Load(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	return errors.Join(
		worktree.Recover(ctx, w),
		autoGC(ctx, w),
		pool.Recycle(ctx, w),
		pool.Maintain(ctx, w, began),
		w.Trash().Expire(ctx, time.Duration(w.Settings.Trash.Keep)),
		w.Trash().Cap(ctx, int64(w.Settings.Trash.MaxSize)),
		task.Expire(ctx, w),
		checkpoint.Expire(ctx, w),
		check.Expire(w),
		activity.Expire(w.Store, time.Duration(w.Settings.Trash.Keep)),
		emptyJunk(w),
	)
}

func autoGC(ctx context.Context, w *workspace.Workspace) error {
	if !w.AutoGCDue() {
		return nil
	}
	if err := disk.Touch(w.Store.Path(workspace.GCStamp)); err != nil {
		return err
	}
	rule := verdict.Staleness{OlderThan: time.Duration(w.Settings.GC.OlderThan), Automatic: true}
	_, err := Collect(ctx, w, CollectOptions{Staleness: rule})
	return err
}

func emptyJunk(w *workspace.Workspace) error {
	roots := []string{w.Root(), w.Store.Dir}
	records, _, err := w.Store.Worktrees().All()
	for _, record := range records {
		if root := filepath.Dir(record.Path); record.RootID != "" && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	for _, root := range roots {
		err = errors.Join(err, store.EmptyJunk(root))
	}
	return err
}

// Log is the file that holds what went wrong in the last round, for doctor.
func Log(loc *workspace.Location) string { return loc.Store.Path("housekeeping.log") }

// Run does rounds until none is due. If another is running, it waits for its turn or leaves the work to that.
func Run(ctx context.Context, dir string, wait bool) error {
	for {
		loc, err := workspace.Locate(dir, workspace.Console{})
		if err == nil {
			err = loc.NeedGit()
		}
		if err != nil {
			return err
		}
		unlock, err := loc.Store.TryLock(store.HousekeepingLock)
		// A hook must not wait: the running round may be waiting for the hook's caller.
		if unlock == nil && err == nil && wait && !store.Nested() {
			unlock, err = loc.Store.Lock(ctx, store.HousekeepingLock)
		}
		if unlock == nil {
			return err
		}
		if err := disk.Remove(loc.Store.Path(workspace.DueFile)); err != nil {
			unlock()
			return err
		}
		err = logged(loc, round(ctx, loc))
		unlock()
		if !isDue(loc) && ctx.Err() == nil {
			err = errors.Join(err, prepareSpares(ctx, loc))
		}
		// A request that found the lock taken relies on this look.
		if !isDue(loc) || ctx.Err() != nil {
			return err
		}
	}
}

func logged(loc *workspace.Location, err error) error {
	if err == nil {
		return disk.Remove(Log(loc))
	}
	_ = os.WriteFile(Log(loc), []byte(err.Error()+"\n"), 0o666) // the caller gets it too
	return err
}

// prepareSpares runs outside the housekeeping lock, so that a slow install holds up no other work.
func prepareSpares(ctx context.Context, loc *workspace.Location) error {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil // the round has reported it
	}
	if err := errors.Join(worktree.PrepareSpares(ctx, w, false), store.EmptyJunk(w.Root())); err != nil {
		return logged(loc, err)
	}
	return nil
}

// Warm is pool.Warm, and then waits until the spares are prepared.
func Warm(ctx context.Context, w *workspace.Workspace, count int) (*pool.Warmed, error) {
	if count == 0 {
		if err := worktree.DropCheckCheckout(w, 0); err != nil {
			return nil, err
		}
	}
	warmed, err := pool.Warm(ctx, w, count)
	if err != nil || count == 0 {
		return warmed, err
	}
	if err := worktree.PrepareSpares(ctx, w, true); err != nil {
		return nil, err
	}
	if len(w.Settings.Withheld.Prepare) > 0 {
		w.WarnUntrusted()
	}
	warmed.Spares = pool.Of(w).Ready()
	if failure := worktree.LastPrepareFailure(w); failure != nil {
		return warmed, fault.New(fault.HookFailed, "%s", failure.Reason).Try("its output is in %s", worktree.PrepareLog(w))
	}
	return warmed, nil
}
