package pool

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// PrepareSpares keeps the prepared spares at the base, and makes as many as the pool has room for.
// With insist, it waits for another process that is doing so, and tries again after a failure.
func PrepareSpares(ctx context.Context, w *workspace.Workspace, insist bool) error {
	if len(w.Settings.Hooks.Prepare) == 0 && len(Of(w).allPrepared()) == 0 && len(Of(w).Templates()) == 0 {
		return nil
	}
	unlock, err := w.Store.TryLock(store.PrepareLock)
	if unlock == nil && err == nil && insist {
		unlock, err = w.Store.Lock(ctx, store.PrepareLock)
	}
	if unlock == nil {
		return err
	}
	defer unlock()
	if insist {
		err = failures(w).Delete(failureKey)
	}
	// Each step may take minutes, so the next one reads the settings and the base again.
	// The steps are counted, since a hook that changes its own inputs would otherwise run for ever.
	steps := Of(w).capacity() + spareSteps
	intact := intactTemplates{}
	for again := true; again && err == nil && steps > 0; steps-- {
		again, err = preparer{Pool: Of(w), insist: insist, intact: intact}.step(ctx)
		if again && err == nil {
			w, err = w.Reload(ctx)
		}
	}
	return err
}

// spareSteps is how many steps PrepareSpares may take beyond one for each spare.
const spareSteps = 6

// preparer is one step of PrepareSpares.
type preparer struct {
	Pool
	// insist is set when a user waits for the spares.
	insist bool
	intact intactTemplates
	// base is what the spares are for. Its commit is empty if none are wanted.
	base need
	// template serves the base, and may be nil.
	template *Template
}

// step drops what no longer serves, and makes one template or spare at most. It reports whether another step is needed.
func (p preparer) step(ctx context.Context) (again bool, err error) {
	if p.base, err = p.baseNeed(ctx); err != nil {
		return false, err
	}
	if p.base.commit != "" {
		p.template, _ = p.templateFor(ctx, p.base)
	}
	if t := p.template; t != nil && !p.intact.prove(ctx, p.Pool, t) {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		return true, p.retireTemplate(t.ID)
	}
	p.dropDanglingLinks()
	kept, err := p.keepSpares(ctx)
	if err := errors.Join(err, p.expireTemplates(p.template)); err != nil || p.base.commit == "" {
		return false, err
	}
	if failure := p.recentFailure(); failure != nil && failure.Commit == p.base.commit {
		return false, nil
	}
	if err := failures(p.Workspace).Delete(failureKey); err != nil {
		return false, err
	}
	var size int64
	if p.template != nil {
		size = p.template.Size
	} else if len(kept) > 0 {
		size = kept[0].Size
	}
	switch {
	case len(kept) >= p.capacity() || !p.affords(size, size):
		return false, nil
	case p.template == nil:
		return true, p.installForBase(ctx)
	case len(kept) >= p.worthCopying():
		return false, nil
	}
	return true, p.copyTemplate(ctx)
}

func (p preparer) baseNeed(ctx context.Context) (need, error) {
	recipe := p.WorktreeRecipe(p.Settings.Setup.Sparse)
	if len(p.Settings.Hooks.Prepare) == 0 || len(p.Settings.Hooks.Create) > 0 || recipe == nil || !p.PreparesAhead() {
		return need{}, nil
	}
	base, err := branch.TrustedBase(ctx, p.Workspace)
	return p.needAt(ctx, base, recipe), err
}

// keepSpares moves the spares that serve the base to it, and drops the others.
func (p preparer) keepSpares(ctx context.Context) (kept []*preparedSpare, err error) {
	for _, listed := range p.allPrepared() {
		err = errors.Join(err, p.Store.With(ctx, listed.lock(), func() error {
			spare := p.reread(listed)
			if spare == nil || len(kept) >= p.capacity() || !p.followBase(ctx, spare) {
				return p.dropPrepared(listed)
			}
			kept = append(kept, spare)
			return nil
		}))
	}
	return kept, err
}

// followBase moves a spare to the base. It reports false if the spare would not equal a fresh install there.
func (p preparer) followBase(ctx context.Context, spare *preparedSpare) bool {
	isSuperseded := spare.Template != "" && (p.template == nil || spare.Template != p.template.ID)
	if p.base.commit == "" || isSuperseded || p.isExpired(spare.CreatedAt) || !p.affords(0, 0) {
		return false
	}
	planned, ok := p.serves(ctx, &spare.installation, p.base)
	if !ok || !p.isIntact(ctx, spare, true) {
		return false
	}
	return spare.Commit == p.base.commit || p.advancePrepared(ctx, spare, planned) == nil
}

// installForBase runs prepare for the base. If another prepare is running, it only waits for that one,
// whose result may serve.
func (p preparer) installForBase(ctx context.Context) error {
	unlock, err := p.Store.TryLock(store.InstallLock)
	if err != nil {
		return err
	}
	if unlock == nil {
		return p.Store.With(ctx, store.InstallLock, func() error { return nil })
	}
	defer unlock()
	if t, _ := p.templateFor(ctx, p.base); t != nil { // it was finished a moment ago
		return nil
	}
	err = p.install(ctx, p.base, !p.insist, nil)
	if errors.Is(err, errStopped) || errors.Is(err, errUnusable) {
		return nil
	}
	return err
}

// copyTemplate makes a spare that is a copy of the base's template.
func (p preparer) copyTemplate(ctx context.Context) error {
	spare := p.newPrepared(p.template.installation)
	spare.Commit = p.base.commit
	cause := p.fillPrepared(ctx, spare, func() error {
		if err := p.checkOut(ctx, spare); err != nil {
			return err
		}
		return p.copyInstalled(ctx, p.template, p.treeOf(spare))
	})
	if cause == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return p.recordFailure(p.base.commit, cause)
}
