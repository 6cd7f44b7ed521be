package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// The values of Row.Next that have advice of their own.
const (
	needsSync     = "needs sync"
	checkFailed   = "check failed"
	readyToCommit = "ready to commit"
	readyToMerge  = "ready to merge"
	inReview      = "in review"
)

// nextStep says what to do with a worktree, as far as its facts tell.
func nextStep(row Row, facts verdict.Facts) string {
	switch state := phrase.Or(row.State, ""); {
	case row.Changes == nil || state == "unknown" || state == string(store.SetupFailed) || state == string(store.SettingUp):
		return state
	case facts.Operation != "":
		return facts.Operation + " paused"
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
		return state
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
	headline := cmp.Or(phrase.Or(r.Next, ""), phrase.Or(r.State, ""))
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

// RequestText describes the worktree's pull request in a few words. Without a pull request, it returns "pushed" or "".
func (r Row) RequestText() string {
	request := r.PullRequest
	switch {
	case request == nil && phrase.Or(r.Pushed, false):
		return "pushed"
	case request == nil:
		return ""
	}
	words := []string{fmt.Sprint("#", request.Number), phrase.Or(request.Review, "")}
	if request.State != "open" {
		words[1] = request.State
	} else if words[1] == "required" {
		words[1] = "review required"
	}
	if request.CI != nil {
		words = append(words, "CI "+*request.CI)
	}
	return strings.Join(lists.Distinct(words...), " ")
}

// ChangesText counts the worktree's uncommitted files, as in "2 modified, 1 new".
func (r Row) ChangesText() string {
	changes := r.Changes
	var parts []string
	if changes != nil && changes.Modified > 0 {
		parts = append(parts, fmt.Sprintf("%d modified", changes.Modified))
	}
	if changes != nil && changes.Untracked > 0 {
		parts = append(parts, fmt.Sprintf("%d new", changes.Untracked))
	}
	return strings.Join(parts, ", ")
}

// CommitsText says how far the worktree is ahead of its target and behind it, as in "↑2 ↓1".
func (r Row) CommitsText() string {
	var parts []string
	if ahead := phrase.Or(r.Ahead, 0); ahead > 0 {
		parts = append(parts, fmt.Sprintf("↑%d", ahead))
	}
	if behind := phrase.Or(r.Behind, 0); behind > 0 {
		parts = append(parts, fmt.Sprintf("↓%d", behind))
	}
	return strings.Join(parts, " ")
}
