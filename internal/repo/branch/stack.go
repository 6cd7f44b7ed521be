package branch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// OwnBase returns the commit after which a line's own commits begin. It is needed when the merge base with
// tip is too early: part of the work was squashed into the target, or a parent branch was rebased. It returns
// "" when git's merge base is right.
func OwnBase(
	ctx context.Context, w *workspace.Workspace, line store.Line, head string, target Target, tip string,
) (string, error) {
	g := w.Git()
	base, err := recordedLanding(ctx, w, line.Landed, head, target.Name, tip)
	if err != nil {
		return "", err
	}
	if _, isStacked := Parent(w.Location, line); isStacked && target.Name == line.Target && target.Local != "" {
		// The parent may have been rebased since.
		fork, err := ForkPoint(ctx, w, line, head)
		if err != nil {
			return "", err
		}
		if isLater, _ := g.ContainsIfSet(ctx, base, fork); base == "" || isLater {
			base = fork
		}
	}
	if inHead, _ := g.ContainsIfSet(ctx, base, head); !inHead {
		return "", nil
	}
	if inTarget, err := g.Contains(ctx, base, tip); inTarget || err != nil {
		return "", err
	}
	return base, nil
}

// recordedLanding returns the commit that the record says has landed, if the target still has that work at tip.
// It returns "" once head has merged the work back, since git's own merge base is then right.
func recordedLanding(
	ctx context.Context, w *workspace.Workspace, landed store.Landed, head, target, tip string,
) (string, error) {
	g := w.Git()
	if inHead, _ := g.ContainsIfSet(ctx, landed.Commit, head); !inHead || landed.As == "" {
		return "", nil
	}
	if as, err := g.AuthoredAt(ctx, landed.As); len(as) == 0 {
		return "", err
	}
	if held, err := stillHeld(ctx, w, landed.As, target, tip); held != landed.As {
		return "", err
	}
	shared, err := g.MergeBase(ctx, head, tip)
	if shared == "" {
		return "", err
	}
	if held, err := stillHeld(ctx, w, landed.As, target, shared); held == landed.As || err != nil {
		return "", err
	}
	return landed.Commit, nil
}

// ForkPoint returns the last commit in head's history that a stacked line got from its parent, and that the parent
// still has in some form, or "". A commit that the parent has dropped is the line's own from then on.
func ForkPoint(ctx context.Context, w *workspace.Workspace, line store.Line, head string) (string, error) {
	g := w.Git()
	fork, forkErr := lastInherited(ctx, g, line, head)
	tip, tipErr := g.ResolveCommit(ctx, "refs/heads/"+line.Target)
	if err := errors.Join(forkErr, tipErr); err != nil || fork == "" || tip == "" {
		return "", err
	}
	return stillHeld(ctx, w, fork, line.Target, tip)
}

// lastInherited returns the last commit in head's history that came from the line's target, or "". The record knows
// it when the reflog has expired, and the reflog when the line was rebased by hand.
func lastInherited(ctx context.Context, g gitcmd.Git, line store.Line, head string) (string, error) {
	fork, err := g.ForkPoint(ctx, line.Target, head)
	if fork == "" {
		return "", err
	}
	recorded := cmp.Or(line.SyncedTo, line.BaseCommit)
	if isLater, _ := g.ContainsIfSet(ctx, fork, recorded); isLater && fork != recorded {
		if inHead, _ := g.Contains(ctx, recorded, head); inHead {
			fork = recorded
		}
	}
	// git merge-base --fork-point names one of the line's own commits if the parent merged that and then dropped it.
	dropped, droppedErr := g.CommitsBeyond(ctx, fork, "refs/heads/"+line.Target)
	log, logErr := g.Reflog(ctx, "refs/heads/"+line.Branch)
	if err := errors.Join(droppedErr, logErr); err != nil {
		return "", err
	}
	isDropped := lists.Set(dropped)
	for _, move := range log {
		if isDropped[move.To] && (move.MadeCommit() || move.ReplayedCommits()) {
			return g.MergeBase(ctx, fork, move.From)
		}
	}
	return fork, nil
}

// Parent returns the line that this line is stacked on: the worktree or kept branch whose branch is its target.
func Parent(loc *workspace.Location, line store.Line) (store.Line, bool) {
	parent, found := lineOn(loc, line.Target)
	if !found || !line.IsStackedOn(parent) {
		return store.Line{}, false
	}
	return parent, true
}

// HasLostParent reports whether the line's target is gone, and an unrelated branch has its name now.
func HasLostParent(loc *workspace.Location, line store.Line) bool {
	namesake, found := lineOn(loc, line.Target)
	return found && line.Target != line.Branch && !line.IsStackedOn(namesake)
}

// lineOn returns the line of the worktree or kept branch that has the named branch.
// It finds none for a default branch, on which nothing counts as stacked.
func lineOn(loc *workspace.Location, name string) (store.Line, bool) {
	if name == "" || IsUsualDefault(name) {
		return store.Line{}, false
	}
	records, _, _ := loc.Store.Worktrees().All() // what cannot be read is no parent
	for _, record := range records {
		if record.Branch == name && record.Target != record.Branch {
			return record.Line, true
		}
	}
	kept, _, _ := loc.Store.KeptBranches().All()
	for _, one := range kept {
		if one.Branch == name {
			return one.Line, true
		}
	}
	return store.Line{}, false
}

// isWorktreeBranch reports whether a branch has a worktree's work. The records need not know that yet: an agent
// may have renamed its branch, or switched to a new one.
func isWorktreeBranch(ctx context.Context, w *workspace.Workspace, name string) bool {
	if _, isRecorded := lineOn(w.Location, name); isRecorded || name == "" || IsUsualDefault(name) {
		return isRecorded
	}
	ref := "refs/heads/" + name
	log, _ := w.Git().Reflog(ctx, ref)
	all, _, _ := w.All() // what cannot be read is no parent
	headOf := gitcmd.Heads(ctx, w.Repo)
	return slices.ContainsFunc(all, func(wt workspace.Worktree) bool {
		if wt.GitDir == "" || wt.Target == name {
			return false
		}
		head, _ := headOf(wt.GitDir)
		return head.Branch == name || log.NameAfterRenames("refs/heads/"+wt.Branch, wt.CreatedAt) == ref
	})
}

// TargetID returns what a line records as its TargetID when a branch becomes its target.
func TargetID(loc *workspace.Location, name string) string {
	parent, _ := lineOn(loc, name)
	return parent.BranchID
}
