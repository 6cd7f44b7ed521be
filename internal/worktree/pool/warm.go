package pool

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Warmed is the result of warm.
type Warmed struct {
	Spares int `json:"spares"`
}

// Warm keeps count spares at the base from now on, and waits until they are ready.
func Warm(ctx context.Context, w *workspace.Workspace, count int) (*Warmed, error) {
	if count < 0 || count > config.MaxSpares {
		return nil, fault.New(fault.Usage, "the number of spares must be between 0 and %d", config.MaxSpares).Try("try 'git agent-wt warm 2'")
	}
	p := Of(w)
	if err := w.CheckRoot(p.root); err != nil {
		return nil, err
	}
	if count > 0 {
		if w.Recipe(nil) == nil {
			return nil, fault.New(fault.Failed, "a spare cannot be proved equal to a fresh checkout here").
				Try("add works without spares, which Windows, attr.tree and config that differs by worktree rule out")
		}
		if _, err := branch.DefaultBase(ctx, w); err != nil {
			return nil, err
		}
	}
	err := w.Store.With(ctx, store.HousekeepingLock, func() error {
		if err := p.setWanted(count); err != nil {
			return err
		}
		began := time.Now()
		if err := Recycle(ctx, w); err != nil {
			w.Warn("%v", err)
		}
		if count == 0 {
			return errors.Join(p.trim(ctx, 0), store.EmptyJunk(p.root), disk.Touch(p.offFile()))
		}
		return errors.Join(Maintain(ctx, w, began), store.EmptyJunk(p.root))
	})
	return &Warmed{Spares: p.Ready()}, err
}

// Ready counts the spares that can be claimed.
func (p Pool) Ready() int {
	return len(slices.DeleteFunc(p.List(), func(s Spare) bool { return s.Commit == nil }))
}

// Maintain checks the spares that were made before began. After warm, it also
// moves them to the base, and refills the pool.
func Maintain(ctx context.Context, w *workspace.Workspace, began time.Time) (err error) {
	p := Of(w)
	required := requirements{Recipe: w.WorktreeRecipe(w.Settings.Setup.Sparse), MaxAge: time.Duration(w.Settings.Trash.Keep), Fresh: began}
	if Wanted(w.Store) > 0 && p.unusedFor(required.MaxAge) {
		if err := store.Open[warmRequest](p.Store, "").Delete("warm"); err != nil {
			return err
		}
	}
	if Wanted(w.Store) > 0 && required.Recipe != nil {
		if required.Base, err = branch.DefaultBase(ctx, w); err != nil {
			return err
		}
	}
	if err := p.dropUnfit(ctx, required); err != nil {
		return err
	}
	for required.Base != "" && p.count() < p.plainCapacity() {
		if required.Recipe.IsSparse() {
			err = w.EnableWorktreeConfig(ctx)
		}
		if err := errors.Join(err, w.MakeRoot(ctx, p.root)); err != nil {
			return err
		}
		if err := p.build(ctx, required.Base, required.Recipe, w.Progress); err != nil {
			return err
		}
	}
	return p.refreshIndexes(ctx)
}
