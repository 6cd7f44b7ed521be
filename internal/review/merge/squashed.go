package merge

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
)

// mayTakeBack is false for work that is one commit on its base and never was another, which needs no search for a squash.
func (m *merging) mayTakeBack(ctx context.Context, work source) bool {
	log, err := gitcmd.InGitDir(m.wt.GitDir).Reflog(ctx, "HEAD")
	if err != nil || len(log) == 0 || work.hasUncommitted() {
		return true
	}
	for _, move := range log[:len(log)-1] {
		if move.To != m.wt.BaseCommit {
			return true
		}
	}
	last := log[len(log)-1]
	return last.From != m.wt.BaseCommit || !last.MadeCommit()
}

// afterSquash merges again if a part of the work was squashed into the target elsewhere, and returns the base and the
// merge that count. The plain merge would drop whatever the work has taken back since.
func (m *merging) afterSquash(ctx context.Context, p plan, plain gitcmd.MergeResult) (string, gitcmd.MergeResult, error) {
	landed, err := branch.LandedBase(ctx, m.Workspace, m.wt, m.taken.Commit, p.into.Tips()[0], p.ownBase)
	if err != nil || landed == p.ownBase {
		return p.ownBase, plain, err
	}
	g := m.temp.Query(p.into.git)
	merged := m.temp.MergeFrom(ctx, g, landed, gitcmd.MergePair{Ours: p.into.tip, Theirs: p.commit})
	if merged.Clean && plain.Clean && merged.Tree == plain.Tree {
		return p.ownBase, plain, nil
	}
	return landed, merged, merged.Err
}
