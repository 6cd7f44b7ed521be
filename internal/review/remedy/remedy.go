// Package remedy words the next step for work that does not land, so that merge, check and conflicts agree on it.
package remedy

import (
	"context"
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
)

// FixOr names fix if the worktree has an agent, and then what the user can do by hand.
func FixOr(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, byHand string) string {
	if _, err := turn.Check(ctx, w, wt); errors.Is(err, turn.ErrNoAgent) {
		return byHand
	}
	return fmt.Sprintf("'git agent-wt fix %s' gives this to its agent; or %s", wt.Name, byHand)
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
