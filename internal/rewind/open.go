package rewind

import (
	"cmp"
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/branch"
	"github.com/agent-wt/git-agent-wt/internal/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/fault"
	"github.com/agent-wt/git-agent-wt/internal/store"
	"github.com/agent-wt/git-agent-wt/internal/task"
	"github.com/agent-wt/git-agent-wt/internal/verdict"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// open returns the worktree to rewind, and whether it had to be made or restored. For such a one it also settles the target.
func (r *rewinding) open(ctx context.Context, name string) (workspace.Worktree, bool, error) {
	wt, err := r.Find(ctx, name)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return wt, false, err
	}
	isThere := err == nil && wt.Presence != store.Missing
	if isThere && r.As == "" {
		wt, err = worktree.FollowRenames(ctx, r.Workspace, wt)
		return wt, false, cmp.Or(err, wt.Usable())
	}
	isDefault := r.target == nil && r.As == "" && len(r.Paths) == 0
	if err := r.chooseAhead(ctx, wt, isThere); err != nil {
		return wt, false, err
	}
	state, err := r.log.State(r.target)
	if err == nil {
		err = r.log.Unpack(ctx, r.Git(), r.target, state)
	}
	if err != nil {
		return wt, false, err
	}
	added, err := r.bringBack(ctx, name, wt)
	if added == nil {
		return wt, false, err
	}
	if err != nil { // the files matter more than their setup
		r.Warn("%v", err)
	}
	task.StartPostStart(ctx, r.Location, added)
	if added.Source == worktree.FromTrash && isDefault { // what the trash had is newer than any checkpoint
		present, err := r.takeFirst(ctx, added.Worktree, nil)
		if err != nil {
			return wt, false, err
		}
		if present.HasWork {
			r.target = present
		}
	}
	return added.Worktree, true, nil
}

// chooseAhead takes, for a worktree that is gone, the newest checkpoint that has work.
func (r *rewinding) chooseAhead(ctx context.Context, wt workspace.Worktree, isThere bool) error {
	if r.target != nil {
		return nil
	}
	if !isThere {
		hasWork := func(record *checkpoint.Record) bool {
			return record.HasWork && record.WorktreeID == r.records[0].WorktreeID
		}
		r.target = r.records[max(slices.IndexFunc(r.records, hasWork), 0)]
		return nil
	}
	present, err := r.takeFirst(ctx, wt, nil)
	if err != nil {
		return err
	}
	r.target, err = r.newestThatDiffers(ctx, wt, present)
	if fault.Is(err, fault.NotFound) {
		r.target, err = present, nil
	}
	return err
}

// bringBack prefers the trash, which has the ignored files too. known has no record if the worktree was removed.
func (r *rewinding) bringBack(ctx context.Context, name string, known workspace.Worktree) (*worktree.Added, error) {
	line := r.target.Line
	if known.Record != nil && known.ID == r.target.WorktreeID { // its parent may have landed since
		line.Target, line.Landed = known.Target, known.Landed
	}
	if base, _ := r.Git().ResolveCommit(ctx, line.BaseCommit); base == "" {
		line.BaseCommit = r.target.Head
	}
	options := worktree.AddOptions{Name: cmp.Or(r.As, name), Line: &line, Sparse: r.target.Sparse, New: true}
	if r.As != "" {
		return worktree.Add(ctx, r.Location, options)
	}
	if known.Record != nil {
		if err := worktree.CheckNoOtherTask(ctx, r.Location, known); err != nil {
			return nil, err
		}
		policy := verdict.Policy{Allow: verdict.Allow{KeepBranch: true, Force: true}}
		if _, err := worktree.Remove(ctx, r.Workspace, []workspace.Worktree{known}, worktree.RemoveOptions{Policy: policy}); err != nil {
			return nil, err
		}
	} else if entry, _ := r.Trash().Find(name); entry != nil && !entry.Worktree.Removal.NoFiles {
		return worktree.Restore(ctx, r.Workspace, entry.ID(), "", nil)
	}
	if top, _, _ := branch.CheckoutOf(ctx, r.Workspace, line.Branch); top == "" {
		options.Branch = line.Branch
	}
	return worktree.Add(ctx, r.Location, options)
}
