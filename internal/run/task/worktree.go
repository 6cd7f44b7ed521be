package task

import (
	"cmp"
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// AddWorktree makes or resumes a worktree, and holds it for the task from its first moment.
func (r *Run) AddWorktree(ctx context.Context, w *workspace.Workspace, options worktree.AddOptions) (*worktree.Added, error) {
	options.Holder = new(r.holder())
	if r.Isolation == Remote && options.Setup == nil {
		options.Setup = new(false) // it is set up here only if work comes back
	}
	asked := options.Setup
	// The hooks may take minutes, and the caller of a detached task has asked not to wait.
	hasHook := len(w.Settings.Hooks.PostCreate)+len(w.Settings.Hooks.Prepare) > 0
	isInBackground := r.Mode != Foreground
	deferred := hasHook && isInBackground && r.Isolation == InWorktree && options.PR == 0 && phrase.Or(asked, true)
	if deferred {
		options.Setup, options.SetupLater = new(false), true
	}
	added, err := worktree.Add(ctx, w.Location, options)
	if added == nil {
		return nil, err
	}
	if added.Reservation != nil {
		r.Reserved = added.Reservation
		return added, nil
	}
	wt := added.Worktree
	isNew := added.Source == worktree.FromSpare || added.Source == worktree.FromCheckout
	r.Worktree = &WorktreeRef{Start: wt.StartCommit, Disposable: isNew}
	r.Worktree.moveTo(wt.Record)
	// Setup is skipped by default for untrusted code, and for an existing worktree that was made without setup.
	byDefault := wt.Setup != store.SetupSkipped || added.Source != worktree.FromExisting && !wt.Untrusted
	r.Worktree.Unprepared = deferred && phrase.Or(asked, byDefault)
	if err == nil && isNew && (options.Carry || added.Placed != nil && hasHook) {
		err = r.TakeBaseline(ctx)
	}
	return added, err
}

// TakeBaseline notes the changes that were carried or set up, so that they do not count as the task's.
func (r *Run) TakeBaseline(ctx context.Context) error {
	wt, err := r.FindWorktree(r.Loc)
	if err != nil {
		return err
	}
	c, err := capture.Open(ctx, r.Loc, wt)
	if err != nil {
		return err
	}
	changes, err := c.Uncommitted(ctx)
	if err == nil {
		r.Worktree.Baseline, err = c.Fingerprint(ctx, changes)
	}
	return err
}

func (p *WorktreeRef) moveTo(record *store.Record) {
	p.ID = record.ID
	p.Name = record.Name
	p.Path = record.Path
	p.Line = record.Line
}

// FindWorktree returns the task's worktree as it stands now.
func (r *Record) FindWorktree(loc *workspace.Location) (workspace.Worktree, error) {
	if r.Worktree == nil {
		return workspace.Worktree{}, fault.New(fault.NotFound, "%s has no worktree", r.Name).Try("see 'git agent-wt tasks'")
	}
	record, err := loc.ByID(r.Worktree.Name, r.Worktree.ID)
	if record == nil {
		return workspace.Worktree{}, cmp.Or(err, workspace.Gone(r.Worktree.Name))
	}
	return loc.Check(record), nil
}

func (r *Run) hold(ctx context.Context) error {
	if !r.isolated() {
		return nil
	}
	return worktree.Hold(ctx, r.Loc, r.Worktree.record(), r.holder())
}

func (r *Run) release(ctx context.Context) {
	if r.isolated() {
		if err := worktree.Release(ctx, r.Loc, r.Worktree.record(), r.Role, r.ID); err != nil {
			r.Loc.Warn("%v", err)
		}
	}
}

// MarkDelivered records the state in which a host sends an ended task's worktree back.
func (r *Record) MarkDelivered(ctx context.Context, loc *workspace.Location, state capture.Baseline) error {
	r.Delivered = &state
	return loc.Store.With(ctx, lockOf(r.ID), func() error {
		current, err := table(loc.Store).Get(r.ID)
		if current == nil {
			return err
		}
		current.Delivered = &state
		return table(loc.Store).Put(r.ID, current)
	})
}
