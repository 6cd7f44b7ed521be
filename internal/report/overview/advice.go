package overview

import (
	"context"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// IsAtWork reports whether an agent or a task may still be changing the worktree.
func (r Row) IsAtWork() bool { return r.Activity.IsBusy() || r.Task != nil && !r.Activity.IsIdle() }

// Advice returns the hint that ends status, or "". It speaks of removal only when nothing is left to wait for, to
// repair or to land.
func (s *Status) Advice(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) string {
	switch {
	case s.Activity.Is(activity.Waiting):
		return remedy.Answer(s.Name)
	case s.IsCutOff() && !s.Activity.IsBusy() && s.BackgroundTask.Problem != nil:
		return s.BackgroundTask.Problem.Hint
	case s.IsAtWork():
		return remedy.Wait(s.Name)
	case s.Verdict.Has(verdict.Operation):
		return "finish or abort what git has paused; 'git status' in " + s.Path + " says how"
	}
	if advice := s.adviceOnWork(ctx, w, wt); advice != "" {
		return advice
	}
	switch {
	case s.Task != nil:
		return fmt.Sprintf("its agent is idle; give it work with 'git agent-wt send %[1]s TEXT', "+
			"or end it with 'git agent-wt stop %[1]s'", s.Name)
	case s.Verdict.Removable, s.Verdict.Has(verdict.InUse):
		return ""
	}
	return "to remove it, " + s.NextStep
}

// adviceOnWork returns the step that brings the worktree's work closer to its target, or "".
func (s *Status) adviceOnWork(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) string {
	switch phrase.Or(s.Next, "") {
	case needsSync:
		withTarget := slices.DeleteFunc(slices.Clone(s.Pairs), func(pair conflicts.Pair) bool { return !pair.Target })
		if advice := conflicts.NextStep(ctx, w, withTarget, []workspace.Worktree{wt}); advice != "" {
			return advice
		}
		return fmt.Sprintf("bring it up to date with 'git agent-wt sync %s'", s.Name)
	case checkFailed:
		return remedy.FailedCheck(ctx, w, wt, phrase.Or(s.Behind, 0) > 0)
	case readyToCommit:
		return remedy.Uncommitted(ctx, w, wt)
	case readyToMerge:
		return fmt.Sprintf("land it with 'git agent-wt merge %[1]s', "+
			"or open a pull request with 'git agent-wt publish %[1]s'", s.Name)
	case inReview:
		return "'git agent-wt list --fetch' shows how its pull request stands now"
	}
	return ""
}
