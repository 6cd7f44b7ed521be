package checkpoint

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// reason is what the reflog says of a rewind.
const reason = "reset: git agent-wt rewind"

// setSomeEntries copies the entries of the chosen paths to the real index.
func (m *Move) setSomeEntries(ctx context.Context, lock gitdir.IndexLock) error {
	if err := m.index.SetStagedEntries(ctx, m.target.index().Entries); err != nil {
		return err
	}
	then, thenErr := m.index.IndexEntries(ctx)
	now, nowErr := m.wt.Git().IndexEntries(ctx)
	if err := errors.Join(thenErr, nowErr); err != nil {
		return err
	}
	chosen := lists.NewPaths(m.only)
	var entries []gitcmd.Entry
	outsideCone := map[string]bool{}
	for _, entry := range now {
		if entry.SkipWorktree && !disk.Exists(filepath.Join(m.wt.Path, entry.Path)) {
			outsideCone[entry.Path] = true
		} else if chosen.Holds(entry.Path) {
			entries = append(entries, gitcmd.Removal(entry.Path, len(entry.ID)))
		}
	}
	for _, entry := range then {
		if chosen.Holds(entry.Path) && !outsideCone[entry.Path] {
			entries = append(entries, entry.Entry)
		}
	}
	next, err := lock.BeginNextIndex(ctx)
	if err != nil {
		return err
	}
	if err := m.wt.Git().WithIndex(next).SetEntries(ctx, entries); err != nil {
		return err
	}
	return lock.Install()
}

// setHead puts HEAD back as the checkpoint had it. It moves only the worktree's own branch. If HEAD was on a branch
// that has since moved or is checked out elsewhere, HEAD is detached.
func (m *Move) setHead(ctx context.Context) error {
	w, g, head := m.from.w, m.wt.Git().Shielded().WithoutHooks(), m.target.Head
	if err := m.setPaused(ctx, g); err != nil {
		return err
	}
	if head.Branch == m.target.Branch {
		head.Branch = m.wt.Branch
	}
	ownTip := m.target.BranchTip
	if head.Branch != "" && head.Branch == m.wt.Branch { // it may have had another name then
		ownTip = head.Commit
	}
	rebased, rebasedTip := m.rebasedBranch()
	if rebased != "" && rebased == m.wt.Branch { // git finishes a rebase only if the branch is where it began
		ownTip = rebasedTip
	}
	isFree := func(name string) bool {
		_, gitDir, err := branch.CheckoutOf(ctx, w, name)
		return name != "" && err == nil && (gitDir == "" || gitDir == m.wt.GitDir)
	}
	return w.Store.With(ctx, store.RepositoryLock, func() error {
		if ownTip != "" && isFree(m.wt.Branch) {
			if err := g.SetRef(ctx, "refs/heads/"+m.wt.Branch, ownTip, reason); err != nil {
				return err
			}
		}
		if err := m.detachRebaseIfMoved(ctx, g); err != nil {
			return err
		}
		if tip, _ := g.ResolveCommit(ctx, "refs/heads/"+head.Branch); tip == head.Commit && isFree(head.Branch) {
			return g.SetSymbolicRef(ctx, "HEAD", "refs/heads/"+head.Branch)
		}
		if head.Branch != "" {
			w.Note("HEAD is detached, since the branch %s has moved or is checked out elsewhere", head.Branch)
		}
		return g.SetRef(ctx, "HEAD", head.Commit, reason)
	})
}
