package task

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// LacksWorktree reports a local task whose worktree has yet to be made, such as one that is queued.
func (r *Record) LacksWorktree() bool { return r.Isolation == InWorktree && r.Worktree == nil }

// reserveWorktree fixes the name and the commit of a queued task. If the name has a worktree, it holds that instead.
func (r *Run) reserveWorktree(ctx context.Context, w *workspace.Workspace) error {
	if r.Add.Carry {
		return fault.New(fault.Refused, "this task would be queued, and --carry needs a worktree at once").
			Try("commit your changes and leave out --carry, run the task in the foreground, or raise tasks.max")
	}
	options := r.Add
	options.Reserve = true
	if _, err := r.AddWorktree(ctx, w, options); err != nil {
		return err
	}
	if r.Worktree != nil {
		r.Name = r.Worktree.Name
		r.writeNotice(ctx, <-r.parentEdits(ctx))
		return nil
	}
	r.Name = r.Reserved.Name
	if r.Add.OwnerPID != 0 {
		r.Owner, _ = proc.Identify(r.Add.OwnerPID) // one that has just ended holds nothing
	}
	return nil
}

// makeReservedWorktree gives a task that has left the queue the worktree that was reserved for it.
func (r *Run) makeReservedWorktree(ctx context.Context) error {
	w, err := r.Loc.Load(ctx)
	if err != nil {
		return err
	}
	reserved := r.Reserved
	options := worktree.AddOptions{
		Name: reserved.Name, Branch: reserved.AskedBranch, Sparse: reserved.Sparse,
		PR: r.Add.PR, Setup: r.Add.Setup, Ephemeral: r.Add.Ephemeral,
	}
	if reserved.Start != "" {
		options.Line = &reserved.Line
	}
	if r.Owner.Life() == proc.Alive {
		options.OwnerPID = r.Owner.PID
	}
	edits := r.parentEdits(ctx)
	_, err = r.AddWorktree(ctx, w, options)
	if r.Worktree == nil {
		return err
	}
	r.Worktree.Disposable = true // if it was there, an attempt of this task made it and was killed
	if reserved.Start != "" && r.Worktree.Start != reserved.Start {
		w.Warn("the branch %s has moved since %s was queued at %.12s", r.Worktree.Branch, r.Name, reserved.Start)
	}
	r.writeNotice(ctx, <-edits)
	if err := r.Save(); err != nil {
		return err
	}
	r.unreserve(ctx)
	return err
}

// unreserve frees the name and the commit that were kept for the task.
func (r *Run) unreserve(ctx context.Context) {
	if r.Reserved == nil {
		return
	}
	if err := worktree.Unreserve(context.WithoutCancel(ctx), r.Loc, r.Reserved); err != nil {
		r.Loc.Warn("%v", err)
	}
	if r.Worktree != nil {
		r.Reserved = nil
	}
}
