package worktree

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Restack retargets the worktrees that are stacked on parent, once parent's work has landed. A caller that has just
// merged parent passes the result in landed and into. When both are zero, Restack finds out for itself.
func Restack(ctx context.Context, w *workspace.Workspace, parent store.Line, landed store.Landed, into string) error {
	records, _, err := w.Store.Worktrees().All()
	children := slices.DeleteFunc(records, func(r *store.Record) bool {
		return !r.IsStackedOn(parent) || r.Kind != store.KindGit || !r.Settled()
	})
	if len(children) == 0 || parent.Branch == "" || parent.Branch == parent.Target || err != nil {
		return err
	}
	if into == "" {
		landed, into, err = findLanding(ctx, w, parent)
		if into == "" {
			return err
		}
	}
	if !parent.IsMadeForWorktree() {
		return nil
	}
	for _, child := range children {
		err = errors.Join(err, withLocked(ctx, w.Location, child, func(wt workspace.Worktree) error {
			fork, err := forkFromParent(ctx, w, wt)
			if err != nil || fork == "" {
				return err
			}
			if wt.StartCommit == wt.BaseCommit {
				wt.StartCommit = fork
			}
			wt.Target, wt.BaseCommit = into, fork
			wt.TargetID, wt.SyncedTo = branch.TargetID(w.Location, into), ""
			wt.Landed = store.Landed{Commit: fork, As: landed.As}
			w.Note("%s has landed, so the target of %s is now %s", parent.Branch, wt.Name, into)
			return w.Save(wt.Record)
		}))
	}
	return err
}

// forkFromParent is branch.ForkPoint for a worktree whose branch may have been renamed or deleted since it was recorded.
func forkFromParent(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (string, error) {
	renamed, renameErr := ownRename(ctx, w, wt)
	line := wt.Line
	line.Branch = cmp.Or(renamed.Branch, line.Branch)
	tip, err := w.Git().ResolveCommit(ctx, "refs/heads/"+line.Branch)
	if err := errors.Join(renameErr, err); err != nil {
		return "", err
	}
	if tip == "" && wt.Usable() == nil {
		head, _ := w.HeadIn(ctx, wt.GitDir) // the verdict reports an unreadable HEAD
		tip = head.Commit
	}
	if tip == "" {
		return "", nil
	}
	return branch.ForkPoint(ctx, w, line, tip)
}

func findLanding(ctx context.Context, w *workspace.Workspace, line store.Line) (store.Landed, string, error) {
	tip, tipErr := w.Git().ResolveCommit(ctx, "refs/heads/"+line.Branch)
	target, err := branch.FindTarget(ctx, w, line)
	if err := errors.Join(tipErr, err); err != nil || tip == "" || tip == line.BaseCommit {
		return store.Landed{}, "", err
	}
	// A branch that has only caught up with its target has landed nothing.
	if log, _ := w.Git().Reflog(ctx, "refs/heads/"+line.Branch); len(log) > 0 && log.LastMade() == "" {
		return store.Landed{}, "", nil
	}
	for _, candidate := range target.Tips() {
		landed, _, err := branch.InTargets(ctx, w.Repo, w.GitConfig, tip, []string{candidate})
		if err != nil {
			return store.Landed{}, "", err
		}
		if landed {
			return store.Landed{Commit: tip, As: candidate}, target.Name, nil
		}
	}
	return store.Landed{}, "", nil
}

// FollowParent updates a worktree's target if the branch that it is stacked on was renamed, or has landed elsewhere, as
// on a forge. It returns the updated worktree.
func FollowParent(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (workspace.Worktree, error) {
	wt, err := FollowRenames(ctx, w, wt)
	if err != nil {
		return wt, err
	}
	if parent, isStacked := branch.Parent(w.Location, wt.Line); isStacked {
		if err := Restack(ctx, w, parent, store.Landed{}, ""); err != nil {
			return wt, err
		}
	}
	return w.Find(ctx, wt.Name)
}

// retargetOrphans handles worktrees whose parent is gone, and whose parent's branch name now belongs to namesake.
// They get the default branch as their target. Call it before namesake's record is deleted or renamed, since only that
// record tells the two branches apart.
func retargetOrphans(ctx context.Context, w *workspace.Workspace, namesake store.Line) error {
	if namesake.BranchID == "" || branch.IsUsualDefault(namesake.Branch) {
		return nil
	}
	records, _, err := w.Store.Worktrees().All()
	for _, record := range records {
		if record.Target != namesake.Branch || record.Target == record.Branch || record.IsStackedOn(namesake) {
			continue
		}
		update, updateErr := toDefaultTarget(ctx, w, workspace.Worktree{Record: record})
		if updateErr == nil {
			updateErr = update.Apply(ctx, w, record)
		}
		err = errors.Join(err, updateErr)
	}
	return err
}

// toDefaultTarget gives the default branch to a worktree whose parent is gone, and whose target's name was used again.
func toDefaultTarget(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (Update, error) {
	target, err := branch.FindTarget(ctx, w, store.Line{})
	if err != nil {
		return Update{}, err
	}
	if target.Name == "" {
		main, err := w.HeadIn(ctx, w.Repo.CommonDir)
		if err != nil {
			return Update{}, err
		}
		target.Name = main.Branch
	}
	if target.Name == "" {
		return Update{}, fault.New(fault.Usage, "the branch that %s was stacked on is gone, and there is no default branch", wt.Name).
			Try("switch the main checkout to the branch that it is meant for")
	}
	w.Note("%s is no longer the branch that %s was stacked on, so its target is %s", wt.Target, wt.Name, target.Name)
	return Update{Target: target.Name, TargetID: new(branch.TargetID(w.Location, target.Name))}, nil
}
