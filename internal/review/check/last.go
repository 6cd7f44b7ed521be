package check

import (
	"context"
	"fmt"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Sides identify what was checked: the worktree's commit and uncommitted changes, and its target's tip.
type Sides struct {
	Head        string `json:"head"`
	Fingerprint string `json:"fingerprint"`
	Target      string `json:"target"`
}

// Last is the result of a worktree's last check.
type Last struct {
	Passed  bool      `json:"passed"`
	At      time.Time `json:"at"`
	LogPath *string   `json:"logPath"`
	// TargetFails is set when the check also failed on the target, without the worktree's work.
	TargetFails bool `json:"targetFails"`
}

// Summary gives the result in words.
func (l *Last) Summary() string {
	switch {
	case l.Passed:
		return "passed"
	case l.TargetFails:
		return "failed, as its target does by itself"
	}
	return "failed"
}

type remembered struct {
	store.Format
	Last
	Sides   Sides  `json:"sides"`
	Command string `json:"command"`
}

func commandDigest(w *workspace.Workspace) string {
	return disk.TextDigest(fmt.Sprintf("%q %q", w.Settings.Hooks.Check, w.Settings.Hooks.Prepare))
}

func results(w *workspace.Workspace) store.Table[remembered, *remembered] {
	return store.Open[remembered](w.Store, "checks")
}

// Remember stores the outcome of Commit as the worktree's last check.
// An error that kept the check from running is not stored.
func Remember(w *workspace.Workspace, wt workspace.Worktree, sides Sides, outcome error) error {
	if outcome != nil && !fault.Is(outcome, fault.HookFailed) {
		return nil
	}
	last := Last{Passed: outcome == nil, TargetFails: TargetFails(outcome), At: store.Now().Truncate(time.Second)}
	if log := LogFile(w, wt); disk.Exists(log) {
		last.LogPath = &log
	}
	return results(w).Put(wt.Key(), &remembered{Last: last, Sides: sides, Command: commandDigest(w)})
}

// LastOf returns the last result, or nil if either side has changed since.
// failedBefore is true if the check failed, and only the target has moved since.
func LastOf(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, facts verdict.Facts) (result *Last, failedBefore bool) {
	if len(w.Settings.Hooks.Check) == 0 || wt.Foreign {
		return nil, false
	}
	last, _ := results(w).Get(wt.Key())
	if last == nil || last.Command != commandDigest(w) || last.Sides.Head != facts.Head.Commit {
		return nil, false
	}
	targetMoved := last.Sides.Target != facts.TargetTip
	if targetMoved && last.Passed {
		return nil, false
	}
	now, err := capture.Checkout{Git: wt.Git(), Head: facts.Head}.Fingerprint(ctx, facts.Changes)
	if err != nil || now != last.Sides.Fingerprint {
		return nil, false
	}
	if targetMoved {
		return nil, true
	}
	return &last.Last, false
}
