package pool

import (
	"context"
	"errors"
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

// Warm keeps count spares at the base from now on, and waits until they are built and prepared.
// A count of 0 also drops the templates and the check's checkout.
func Warm(ctx context.Context, w *workspace.Workspace, count int) (*Warmed, error) {
	if count == 0 {
		if err := DropCheckCheckout(w, 0); err != nil {
			return nil, err
		}
	}
	p := Of(w)
	if err := p.checkCanWarm(ctx, count); err != nil {
		return nil, err
	}
	if err := w.Store.With(ctx, store.HousekeepingLock, func() error { return p.warmPlain(ctx, count) }); err != nil {
		return &Warmed{Spares: p.Ready()}, err
	}
	if count == 0 {
		return &Warmed{}, p.stopPreparing(ctx)
	}
	if err := PrepareSpares(ctx, w, true); err != nil {
		return nil, err
	}
	if len(w.Settings.Withheld.Prepare) > 0 {
		w.WarnUnapproved()
	}
	warmed := &Warmed{Spares: p.Ready()}
	if failure := LastPrepareFailure(w); failure != nil {
		return warmed, fault.New(fault.HookFailed, "%s", failure.Reason).Try("its output is in %s", PrepareLog(w))
	}
	return warmed, nil
}

func (p Pool) checkCanWarm(ctx context.Context, count int) error {
	if count < 0 || count > config.MaxSpares {
		return fault.New(fault.Usage, "the number of spares must be between 0 and %d", config.MaxSpares).
			Try("try 'git agent-wt warm 2'")
	}
	if err := p.CheckRoot(p.root); err != nil || count == 0 {
		return err
	}
	if p.Recipe(nil) == nil {
		return fault.New(fault.Failed, "a spare cannot be proved equal to a fresh checkout here").
			Try("add works without spares, which Windows, attr.tree and config that differs by worktree rule out")
	}
	_, err := branch.DefaultBase(ctx, p.Workspace)
	return err
}

// warmPlain records the number, and builds or drops plain spares to match. The caller holds the housekeeping lock.
func (p Pool) warmPlain(ctx context.Context, count int) error {
	if err := p.setWanted(count); err != nil {
		return err
	}
	began := time.Now()
	if err := Recycle(ctx, p.Workspace); err != nil {
		p.Warn("%v", err)
	}
	// Each step runs even after a failure, since the disk may be full and the others free space.
	if count == 0 {
		return errors.Join(p.dropAllPlain(ctx), store.EmptyJunk(p.root), disk.Touch(p.offFile()))
	}
	return errors.Join(Maintain(ctx, p.Workspace, began), store.EmptyJunk(p.root))
}

// stopPreparing ends the background's prepare, and drops what was prepared ahead of time.
func (p Pool) stopPreparing(ctx context.Context) error {
	stopAsking := every(func() { p.stopBackground(p.unfinishedTemplate()) })
	unlock, err := p.Store.Lock(ctx, store.PrepareLock)
	stopAsking()
	if err != nil {
		return err
	}
	defer unlock()
	return errors.Join(
		p.dropAllPrepared(ctx),
		p.expireTemplates(nil),
		failures(p.Workspace).Delete(failureKey),
		store.EmptyJunk(p.root),
	)
}
