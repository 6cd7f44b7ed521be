package pool

import (
	"fmt"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// PrepareFailure says why a spare could not be prepared.
// The next attempt waits until the settings or the base change, or a day has passed.
type PrepareFailure struct {
	store.Format
	// Attempt sums up the settings, and Commit is what prepare ran on.
	Attempt string    `json:"attempt"`
	Commit  string    `json:"commit"`
	Reason  string    `json:"reason"`
	At      time.Time `json:"at"`
}

const failureKey = "prepare-failure"

func failures(w *workspace.Workspace) store.Table[PrepareFailure, *PrepareFailure] {
	return store.Open[PrepareFailure](w.Store, "")
}

// LastPrepareFailure returns nil unless the last spare could not be prepared.
func LastPrepareFailure(w *workspace.Workspace) *PrepareFailure {
	if len(w.Settings.Hooks.Prepare) == 0 {
		return nil
	}
	failure, _ := failures(w).Get(failureKey)
	return failure
}

func (p Pool) attempt() string {
	return disk.TextDigest(fmt.Sprint(p.Settings.Hooks.Prepare, p.Settings.Pool, provision.SetupDigest(p.Workspace)))
}

func (p Pool) recordFailure(commit string, cause error) error {
	failure := &PrepareFailure{Attempt: p.attempt(), Commit: commit, Reason: cause.Error(), At: store.Now()}
	return failures(p.Workspace).Put(failureKey, failure)
}

// recentFailure returns the last day's failure with today's settings, or nil.
func (p Pool) recentFailure() *PrepareFailure {
	failure := LastPrepareFailure(p.Workspace)
	if failure != nil && failure.Attempt == p.attempt() && time.Since(failure.At) < 24*time.Hour {
		return failure
	}
	return nil
}

// PrepareLog returns the path of the file with prepare's last output in a spare.
func PrepareLog(w *workspace.Workspace) string { return w.Store.Path("prepare.log") }
