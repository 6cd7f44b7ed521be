package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Outset is where the caller's HEAD stood when a task began. It is kept until the task has its worktree.
type Outset struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// saveEarly records a new task before its worktree is made, so that a kill during the checkout does not lose it.
func (r *Run) saveEarly(ctx context.Context) error {
	if !r.outlastsRestart() {
		return nil
	}
	early := *r.Record
	early.Name = cmp.Or(r.Add.Stem, r.Name)
	if gitDir, err := gitdir.Of(r.Parent.Top); err == nil && r.Parent.Top != "" {
		head, _ := r.Loc.HeadIn(ctx, gitDir) // making the worktree reports a HEAD that cannot be read
		early.Outset = Outset{Branch: head.Branch, Commit: head.Commit}
	}
	return table(r.Loc.Store).Put(r.ID, &early)
}

// findClaimed returns the worktree that the task had claimed when it was killed, although its record names none.
// It returns nil if there is none.
func (r *Run) findClaimed() (*store.Record, error) {
	records, _, err := r.Loc.Store.Worktrees().All()
	for _, record := range records {
		if slices.ContainsFunc(record.Holders, func(h store.Holder) bool { return h.ID == r.ID }) {
			return record, nil
		}
	}
	return nil, err
}

// releaseClaimed ends the claim that findClaimed finds.
func (r *Run) releaseClaimed(ctx context.Context) {
	claimed, err := r.findClaimed()
	if claimed != nil {
		err = worktree.Release(ctx, r.Loc, claimed, r.Role, r.ID)
	}
	if err != nil {
		r.Loc.Warn("%v", err)
	}
}

// makeMissedWorktree gives its worktree to a task that was killed before it could record one.
func (r *Run) makeMissedWorktree(ctx context.Context, w *workspace.Workspace) error {
	claimed, err := r.findClaimed()
	if err != nil {
		return err
	}
	if claimed != nil && claimed.Phase != store.Creating {
		return r.takeClaimed(ctx, w, claimed)
	}
	if r.Add.Carry {
		return fault.New(fault.Refused, "%s was cut off before it had the files of --carry", r.Name).
			Try("your changes are still in %s; give this task up with 'git agent-wt stop %s', "+
				"and repeat your 'run --carry' there", r.Parent.Dir, r.ID)
	}
	options := r.Add
	options.OwnerPID = 0 // the number may be another process's by now
	startsFromHead := options.Base == "" && options.PR == 0 && options.Branch == ""
	switch {
	case claimed != nil:
		options.Name, options.Line = claimed.Name, &claimed.Line
	case startsFromHead && r.Outset.Branch != "" && r.Outset.Commit != "":
		branch := r.Outset.Branch
		options.Line = &store.Line{BaseRef: branch, BaseCommit: r.Outset.Commit, Target: branch, Aim: store.Meant}
	case startsFromHead:
		options.Base = r.Outset.Commit
	}
	if options.Name == "" && r.Name != r.ID {
		options.Stem = r.Name
	}
	_, err = r.AddWorktree(ctx, w, options)
	return err
}

// takeClaimed goes on in a whole worktree that the task had made or found.
func (r *Run) takeClaimed(ctx context.Context, w *workspace.Workspace, claimed *store.Record) error {
	isOwn := !claimed.CreatedAt.Before(r.SpawnedAt)
	options := worktree.AddOptions{Name: claimed.Name, Setup: r.Add.Setup}
	if isOwn && options.Setup == nil && claimed.Setup == store.SetupSkipped && !claimed.Untrusted {
		options.Setup = new(true) // it was left to the supervisor
	}
	if _, err := r.AddWorktree(ctx, w, options); err != nil {
		return err
	}
	r.Worktree.Disposable = isOwn
	return nil
}
