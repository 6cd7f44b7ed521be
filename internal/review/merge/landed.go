package merge

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// recordLanding notes which commits have landed under other ids. This worktree and the worktrees that are stacked on
// it then leave those commits out.
func (m *merging) recordLanding(ctx context.Context) error {
	landed := store.Landed{Commit: m.taken.Commit, As: *m.result.Commit}
	if *m.result.Method == Squash || *m.result.Method == Rebase || m.planned.ownBase != "" {
		if err := (worktree.Update{Landed: landed}).Apply(ctx, m.Workspace, m.wt.Record); err != nil {
			return err
		}
	}
	if m.taken.Branch != m.wt.Branch {
		return nil
	}
	return worktree.Restack(ctx, m.Workspace, m.wt.Line, landed, m.result.Target)
}

// removeWorktree removes the worktree whose work has landed. A worktree that has to stay is no error.
func (m *merging) removeWorktree(ctx context.Context) error {
	if reasons := m.owedToRemote(ctx); len(reasons) > 0 {
		m.result.Kept = []worktree.Kept{{Name: m.wt.Name, Path: m.wt.Path, Reasons: reasons}}
		return nil
	}
	var policy verdict.Policy
	if m.planned.ownBase != "" { // its parent's commits would keep the verdict from seeing that it has landed
		policy.Delivered = &capture.Baseline{Head: m.taken}
	}
	removal := worktree.RemoveOptions{Policy: policy, StopIdle: m.options.Stop, CallerMoves: m.options.CallerMoves}
	removals, err := worktree.Remove(ctx, m.Workspace, []workspace.Worktree{m.wt}, removal)
	m.result.Removed, m.result.Kept = removals.Removed, removals.Kept
	if fault.Is(err, fault.Refused) {
		if !m.options.Stop && worktree.AgentIn(ctx, m.Location, m.wt).State == worktree.AgentIdle {
			m.Note("the agent of %s is idle; 'git agent-wt merge %[1]s --stop' ends it", m.wt.Name)
		}
		return nil
	}
	return err
}
