package overview

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// pairsByName has the pairs of each worktree that could be compared, by name.
type pairsByName map[string][]conflicts.Pair

// findConflicts compares the worktrees with each other and with their targets. facts saves reading them again, and may
// cover only the first few. A failure is a warning, so that the rest of the overview is still shown.
func findConflicts(ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree, facts []verdict.Facts, only string) pairsByName {
	found := pairsByName{}
	comparison := conflicts.Comparison{Changes: map[string]capture.Changes{}, Only: only}
	for i, wt := range worktrees {
		if wt.Foreign || wt.Kind != store.KindGit {
			continue
		}
		found[wt.Name] = []conflicts.Pair{}
		if i < len(facts) && len(facts[i].Unknown) == 0 {
			if idle(facts[i]) {
				continue
			}
			comparison.Changes[wt.Name] = facts[i].Changes
		}
		comparison.Worktrees = append(comparison.Worktrees, wt)
	}
	report, err := conflicts.Compare(ctx, w, comparison)
	if err != nil {
		if ctx.Err() == nil {
			w.Warn("conflicts are not known: %v", err)
		}
		return nil
	}
	for _, pair := range report.Pairs {
		found[pair.A] = append(found[pair.A], pair)
		if !pair.Target {
			found[pair.B] = append(found[pair.B], pair)
		}
	}
	for _, skipped := range report.Skipped {
		delete(found, skipped.Name)
	}
	return found
}

// conflictsFor finds the conflicts of one worktree. It reads the other worktrees only if this worktree has work.
func conflictsFor(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, facts verdict.Facts) (pairsByName, error) {
	worktrees := []workspace.Worktree{wt}
	if !idle(facts) && wt.Kind == store.KindGit {
		all, _, err := w.All()
		if err != nil {
			return nil, err
		}
		worktrees = append(worktrees, slices.DeleteFunc(all, func(other workspace.Worktree) bool { return other.Name == wt.Name })...)
	}
	return findConflicts(ctx, w, worktrees, []verdict.Facts{facts}, wt.Name), nil
}

// idle reports whether a worktree has nothing that its target lacks.
func idle(facts verdict.Facts) bool {
	return len(facts.Modified)+len(facts.Untracked) == 0 && facts.Ahead != nil && *facts.Ahead == 0
}

// conflictsOf names the target and the worktrees that a worktree conflicts with, the target first. It returns nil if
// the worktree could not be compared.
func (c pairsByName) conflictsOf(name string) []string {
	pairs, compared := c[name]
	if !compared {
		return nil
	}
	names := []string{}
	for _, pair := range pairs {
		if len(pair.Conflicts) > 0 && pair.Target {
			names = slices.Insert(names, 0, pair.B)
		} else if len(pair.Conflicts) > 0 {
			names = append(names, pair.Other(name))
		}
	}
	return names
}
