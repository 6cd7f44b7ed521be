package overview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Next says what a worktree needs next. If it needs nothing, Next is its state.
type Next string

// The values of Next that have advice of their own.
const (
	needsSync     Next = "needs sync"
	checkFailed   Next = "check failed"
	readyToCommit Next = "ready to commit"
	readyToMerge  Next = "ready to merge"
	inReview      Next = "in review"
)

// pausedSuffix follows the name of the git operation that has stopped, as in "rebase paused".
const pausedSuffix = " paused"

// IsBlocked reports whether something must be repaired before the work can land.
func (n Next) IsBlocked() bool {
	return n == needsSync || n == checkFailed || strings.HasSuffix(string(n), pausedSuffix)
}

// IsReady reports whether the work only waits to be committed or merged.
func (n Next) IsReady() bool { return n == readyToCommit || n == readyToMerge }

// nextStep says what to do with a worktree, as far as its facts tell.
func nextStep(row Row, facts verdict.Facts) Next {
	switch state := phrase.Or(row.State, ""); {
	case row.Changes == nil || state == "unknown" || state == string(store.SetupFailed) || state == string(store.SettingUp):
		return Next(state)
	case facts.Operation != "":
		return Next(facts.Operation + pausedSuffix)
	case row.failedBefore, row.Target != nil && slices.Contains(row.Conflicts, *row.Target),
		len(facts.Unpushed) > 0 && capture.HoldsWork(facts.Unpushed[0].Subject):
		return needsSync
	case row.Check != nil && !row.Check.Passed:
		return checkFailed
	case row.Changes.Modified+row.Changes.Untracked > 0:
		return readyToCommit
	case len(facts.EditedCopies) > 0:
		return "copy edited"
	case len(facts.NestedWork)+len(facts.SubmoduleWork) > 0:
		return "work in a submodule"
	case phrase.Or(row.Landed, false):
		return "landed"
	case row.PullRequest != nil && row.PullRequest.State == "open" && phrase.Or(row.Pushed, false):
		return inReview
	case phrase.Or(row.Ahead, 0) > 0 || len(facts.Unpushed) > 0:
		return readyToMerge
	case state == "running" || state == string(verdict.InUse) || state == string(verdict.Locked):
		return Next(state)
	}
	return "clean"
}

// Headline is the row's short status: what the agent is doing while it is busy, and otherwise what to do next.
func (r Row) Headline() string {
	// An agent that the user has started by hand says more than a task that was cut off.
	if headline := r.TaskHeadline(); headline != "" && (!r.IsCutOff() || !r.Activity.IsBusy()) {
		return headline
	}
	if r.Activity.IsBusy() {
		return r.Activity.Label()
	}
	headline := cmp.Or(string(phrase.Or(r.Next, "")), phrase.Or(r.State, ""))
	if headline == "running" && r.Activity.IsIdle() { // only its process runs
		return r.Activity.Label()
	}
	return headline
}

// FailedTask returns the row's latest task, or else its latest background task, if that task is over and has not
// succeeded. Otherwise it returns nil.
func (r Row) FailedTask() *task.Task {
	for _, t := range []*task.Task{r.LastTask, r.BackgroundTask} {
		if t != nil && t.State != task.Running && t.State != task.Queued && t.State != task.Succeeded {
			return t
		}
	}
	return nil
}
