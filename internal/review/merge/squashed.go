package merge

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// mayTakeBack reports whether the work may undo an earlier state of itself, which could have been squashed elsewhere.
// That is ruled out only if the worktree has made a single commit, and has nothing uncommitted.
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

// afterSquash merges again if a part of the work was squashed into the target elsewhere. A plain merge would bring back
// whatever the work has removed since that squash. It returns the base and the merge to use.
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

// checkPullKeepsWork refuses a merge that the next pull would partly undo. That happens when only the remote has a
// squash of an earlier state of the work. The pull would then silently bring back what the work has removed since.
// Keeping the worktree would not help, since a sync finds nothing to deliver once the target has its commits.
func (m *merging) checkPullKeepsWork(ctx context.Context, work source, p plan) error {
	remote := lists.Except(p.into.Remote, []string{p.into.tip})
	if p.method == Squash || p.method == Rebase || len(remote) == 0 || !m.mayTakeBack(ctx, work) {
		return nil
	}
	for _, tip := range remote {
		undoes, err := m.pullUndoes(ctx, p, tip)
		if err != nil {
			return err
		}
		if undoes {
			const text = "%s has an earlier state of the work, and a pull after this merge would bring back what %s has taken out since"
			return fault.New(fault.Refused, text, p.into.Upstream, m.wt.Name).Try("pull %s first, then merge again", p.into.Name)
		}
	}
	return nil
}

// pullUndoes reports whether git's own merge of the work with a remote tip gets a file wrong without a conflict.
func (m *merging) pullUndoes(ctx context.Context, p plan, remote string) (bool, error) {
	g := m.temp.Query(p.into.git)
	if isPulled, err := g.Contains(ctx, remote, p.into.tip); isPulled || err != nil {
		return false, err
	}
	landed, err := branch.LandedBase(ctx, m.Workspace, m.wt, m.taken.Commit, remote, "")
	if err != nil || landed == "" {
		return false, err
	}
	pair := gitcmd.MergePair{Ours: remote, Theirs: p.commit}
	pulled := g.MergeTree(ctx, pair)
	meant := m.temp.MergeFrom(ctx, g, landed, pair)
	if err := errors.Join(pulled.Err, meant.Err); err != nil {
		return false, err
	}
	wrong, err := g.DiffTrees(ctx, meant.Tree, pulled.Tree)
	isUnnoticed := func(file gitcmd.Difference) bool { return !slices.Contains(pulled.Conflicts, file.Path) }
	return slices.ContainsFunc(wrong, isUnnoticed), err
}

// owedToRemote says why the worktree must stay, if the remote has an earlier state of the work that the local target
// lacks. That holds even when a branch has its commits, since only a sync after the pull can deliver the rest.
func (m *merging) owedToRemote(ctx context.Context) []verdict.Reason {
	// Only work that has landed under other commit ids can be owed.
	if method := *m.result.Method; method == FastForward || method == MergeCommit {
		return nil
	}
	into := m.planned.into
	remote := lists.Except(into.Remote, []string{into.tip})
	owes, err := branch.OwesRemote(ctx, m.Workspace, m.wt, m.taken.Commit, *m.result.Commit, remote)
	switch {
	case err != nil:
		return []verdict.Reason{verdict.Because(verdict.Unknown, "%v", err)}
	case owes:
		const text = "%s has an earlier state of its work; pull %s, then sync and merge it again"
		return []verdict.Reason{verdict.Because(verdict.Unpushed, text, into.Upstream, into.Name)}
	}
	return nil
}
