package pool

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// WarmAndPrepare sets the number of spares to keep ready, and waits until they are built and prepared.
func WarmAndPrepare(ctx context.Context, w *workspace.Workspace, count int) (*Warmed, error) {
	if count == 0 {
		if err := DropCheckCheckout(w, 0); err != nil {
			return nil, err
		}
	}
	warmed, err := Warm(ctx, w, count)
	if err != nil {
		return warmed, err
	}
	if count == 0 {
		return &Warmed{}, Of(w).stopPreparing(ctx)
	}
	if err := PrepareSpares(ctx, w, true); err != nil {
		return nil, err
	}
	if len(w.Settings.Withheld.Prepare) > 0 {
		w.WarnUnapproved()
	}
	warmed.Spares = Of(w).Ready()
	if failure := LastPrepareFailure(w); failure != nil {
		return warmed, fault.New(fault.HookFailed, "%s", failure.Reason).Try("its output is in %s", PrepareLog(w))
	}
	return warmed, nil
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
	return errors.Join(p.dropAllPrepared(ctx), p.expireTemplates(nil), failures(p.Workspace).Delete(failureKey), store.EmptyJunk(p.root))
}
