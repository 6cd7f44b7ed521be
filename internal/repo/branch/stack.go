package branch

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// OwnBase returns the commit after which a line's own commits begin. It is needed when the merge base with
// tip is too early: part of the work was squashed into the target, or a parent branch was rebased. It returns
// "" when git's merge base is right.
func OwnBase(ctx context.Context, w *workspace.Workspace, line store.Line, head string, target Target, tip string) (string, error) {
	g := w.Git()
	base := line.Landed.Commit
	if hasLanded, _ := g.ContainsIfSet(ctx, line.Landed.As, tip); !hasLanded {
		base = ""
	}
	if _, isStacked := Parent(w.Location, line); isStacked && target.Name == line.Target && target.Local != "" {
		// The parent may have been rebased since.
		fork, err := ForkPoint(ctx, g, target.Name, line.Branch, head)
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
	// Once the line has merged a commit that has this work, git's own merge base is right.
	if hasMerged, _ := g.ContainsIfSet(ctx, line.Landed.As, head); hasMerged && base == line.Landed.Commit {
		return "", nil
	}
	return base, nil
}

// ForkPoint returns the last commit in head's history that the child's branch got from the parent's branch,
// or "". It corrects git merge-base --fork-point, which can name one of the child's own commits if the parent
// merged that commit and then dropped it.
func ForkPoint(ctx context.Context, g gitcmd.Git, parent, child, head string) (string, error) {
	fork, err := g.ForkPoint(ctx, parent, head)
	if fork == "" {
		return "", err
	}
	dropped, droppedErr := g.CommitsBeyond(ctx, fork, "refs/heads/"+parent)
	log, logErr := g.Reflog(ctx, "refs/heads/"+child)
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
	if line.Target == "" || line.Target == line.Branch || IsUsualDefault(line.Target) {
		return store.Line{}, false
	}
	records, _, _ := loc.Store.Worktrees().All() // what cannot be read is no parent
	for _, record := range records {
		if record.Branch == line.Target && record.Target != record.Branch {
			return record.Line, true
		}
	}
	kept, _, _ := loc.Store.KeptBranches().All()
	for _, one := range kept {
		if one.Branch == line.Target {
			return one.Line, true
		}
	}
	return store.Line{}, false
}
