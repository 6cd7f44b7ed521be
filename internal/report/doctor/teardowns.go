package doctor

import (
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// examineTeardowns reports what setup has made and pre-remove has not removed, and the worktrees that have lost
// theirs. It fixes nothing, since only the user knows what the hooks do.
func examineTeardowns(w *workspace.Workspace, worktrees []workspace.Worktree) ([]Finding, error) {
	var findings []Finding
	for _, wt := range worktrees {
		isAtRest := wt.Presence == store.Present && wt.Phase == store.Ready && !w.Store.Held(store.NameLock(wt.Key()))
		if isAtRest && worktree.AwaitsPostCreate(w, wt.Record) {
			findings = append(findings, Finding{
				Code: "torn-down", Name: wt.Name,
				Detail: "what its setup made is gone or another's, until post-create runs again",
				Remedy: "run 'git agent-wt add " + wt.Name + "'",
			})
		}
	}
	all, err := worktree.Teardowns(w)
	for _, left := range all {
		findings = append(findings, Finding{
			Code: "teardown", Name: left.Name, Detail: worktree.TeardownDetail(left.ID, left.Slot, left.Why),
			Remedy: worktree.TeardownRemedy(left.ID),
		})
	}
	return findings, err
}
