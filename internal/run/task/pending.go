package task

import (
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Unlisted are the tasks that need to be seen, although the row of no worktree shows them. Each list starts with the
// oldest.
type Unlisted struct {
	// Pending are the tasks that are queued, are about to get their worktree, or were cut off.
	Pending []*Task
	// Failed are the background tasks of the last day that failed and left no worktree, unless a later background task
	// has the same name.
	Failed []*Task
}

// findUnlisted picks from records, which start with the oldest. newest has the tasks that the worktrees' rows show.
func findUnlisted(s store.Store, records []*Record, newest map[string]Latest, team string) (unlisted Unlisted) {
	isShown := map[string]bool{}
	for _, latest := range newest {
		if latest.Background != nil {
			isShown[latest.Background.ID] = true
		}
	}
	hasName := map[string]bool{}
	for _, r := range slices.Backward(records) {
		if r.Role != store.Agent {
			continue
		}
		lacksWorktree := r.LacksWorktree()
		needsWorktree := r.isolated() || lacksWorktree
		wentWrong := r.State != Succeeded && r.State != Stopped && r.Mode != Foreground
		leftNoWorktree := needsWorktree && !r.Cleanup.Kept
		switch {
		case !r.in(team) || isShown[r.ID]:
		case r.State == Queued || r.IsCutOff(s) || lacksWorktree && !r.Over():
			unlisted.Pending = append(unlisted.Pending, Describe(s, r))
		case wentWrong && leftNoWorktree && !hasName[r.Name] && time.Since(r.EndedAt) < 24*time.Hour:
			unlisted.Failed = append(unlisted.Failed, Describe(s, r))
		}
		if needsWorktree && !r.IsQuickCommand() {
			hasName[r.Name] = true
		}
	}
	slices.Reverse(unlisted.Pending)
	slices.Reverse(unlisted.Failed)
	return unlisted
}
