package gc

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/review/recovery"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// HousekeepOptions say where to do housekeeping.
type HousekeepOptions struct {
	// Dir is any directory of the repository.
	Dir string
	// Wait takes a turn after housekeeping that is already running. Otherwise the running one is left to do the work.
	Wait bool
}

// Housekeep finishes interrupted steps, runs the hourly gc, recycles removed
// trees, checks the spares, and expires the trash and the records of tasks.
// It does one such round, and then more for as long as other commands request them.
func Housekeep(ctx context.Context, options HousekeepOptions) error {
	for {
		loc, err := recovery.Open(ctx, options.Dir, workspace.Console{})
		if err == nil {
			err = loc.NeedGit()
		}
		if err != nil {
			return err
		}
		unlock, err := loc.Store.TryLock(store.HousekeepingLock)
		// A hook must not wait: the running round may be waiting for the hook's caller.
		if unlock == nil && err == nil && options.Wait && !store.Nested() {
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
		if !loc.HousekeepingDue() && ctx.Err() == nil {
			// A failed attempt asks for a round to delete what it wrote. That is left to the next command, or we would try for ever.
			if prepareErr := prepareSpares(ctx, loc); prepareErr != nil {
				return errors.Join(err, prepareErr)
			}
		}
		// A command that found the lock taken has started nothing, and relies on us to see its request.
		if !loc.HousekeepingDue() || ctx.Err() != nil {
			return err
		}
	}
}

// round does each chore once. The chores are independent, so a failure does not stop the later ones.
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
		pool.Of(w).CapRetiredTemplates(),
		task.Expire(ctx, w),
		checkpoint.Expire(ctx, w),
		check.Recover(ctx, w),
		check.Expire(w),
		task.ExpireReports(w),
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
	result := newResult(false)
	candidates, err := result.findCandidates(ctx, w, rule, false)
	if err != nil {
		return err
	}
	return result.collect(ctx, w, candidates, rule)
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

// logged keeps a failure for doctor to show, or after a success deletes the last one. It returns the failure.
func logged(loc *workspace.Location, err error) error {
	if err == nil {
		return disk.Remove(loc.HousekeepingLog())
	}
	_ = os.WriteFile(loc.HousekeepingLog(), []byte(err.Error()+"\n"), 0o666) // the caller gets it too
	return err
}

// prepareSpares runs outside the housekeeping lock, so that a slow install holds up no other work.
func prepareSpares(ctx context.Context, loc *workspace.Location) error {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil // the round has reported it
	}
	if err := errors.Join(pool.PrepareSpares(ctx, w, false), store.EmptyJunk(w.Root())); err != nil {
		return logged(loc, err)
	}
	return nil
}
