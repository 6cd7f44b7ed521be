// Package remedy words the next step for work that does not land, so that status, conflicts, check and merge
// agree on it.
package remedy

import (
	"context"
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// FixOr names fix if the worktree has an agent, and then what the user can do by hand.
func FixOr(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, byHand string) string {
	switch _, err := turn.Check(ctx, w, wt); {
	case errors.Is(err, turn.ErrNoAgent):
		return byHand
	case errors.Is(err, turn.ErrNeedsUser):
		return Answer(wt.Name)
	case errors.Is(err, turn.ErrAtWork): // without --wait, fix would refuse
		return fmt.Sprintf("'git agent-wt fix %s --wait' gives this to its agent after its turn; or %s", wt.Name, byHand)
	}
	return fmt.Sprintf("'git agent-wt fix %s' gives this to its agent; or %s", wt.Name, byHand)
}

// Answer is the next step for a worktree whose agent has a question.
func Answer(name string) string {
	return "its agent waits for you; " + hintFor(name, turn.NeedsUser)
}

// Wait is the next step for a worktree in which an agent or a task is at work.
func Wait(name string) string {
	return "it is still at work; " + hintFor(name, turn.Working)
}

func hintFor(name string, outcome turn.Outcome) string {
	t := turn.Turn{Name: name, Outcome: outcome}
	return fault.From(t.Err()).Hint
}

// Uncommitted is the next step for a worktree that has uncommitted files.
func Uncommitted(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) string {
	byHand := fmt.Sprintf("commit the work, or take it along with 'git agent-wt merge %s --commit'", wt.Name)
	return FixOr(ctx, w, wt, byHand)
}

// Conflict is the next step for a worktree that conflicts with its target.
func Conflict(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) string {
	return FixOr(ctx, w, wt, Resolve(wt.Name))
}

// Resolve is how the user resolves a worktree's conflict by hand.
func Resolve(name string) string {
	return fmt.Sprintf("resolve it yourself after 'git agent-wt sync %s --resolve'", name)
}

// FailedCheck is the next step after a failed check. A worktree that is behind its target may pass by itself.
func FailedCheck(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, isBehind bool) string {
	byHand := "fix it in " + wt.Path
	if isBehind {
		byHand = fmt.Sprintf("bring its target in with 'git agent-wt sync %s', and %s", wt.Name, byHand)
	}
	return FixOr(ctx, w, wt, byHand)
}
