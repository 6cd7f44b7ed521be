package worktree

import (
	"cmp"
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// dropMissingHistory keeps a restore from breaking git gc and git fsck.
// It leaves out whatever names history that the repository has lost since the removal. It can be repeated.
func dropMissingHistory(ctx context.Context, w *workspace.Workspace, record *store.Record, entry *trash.Entry) error {
	g, trashed := w.Git().Offline().Unreplaced(), w.Trash()
	removal := entry.Worktree.Removal
	tips := []string{removal.HeadCommit}
	for _, saved := range removal.Branches {
		tips = append(tips, saved.Tip)
	}
	isPartial := gitcmd.IsPartialClone(w.GitConfig)
	if entry.LostCommit == "" {
		named, err := trashed.NamedObjects(ctx, entry)
		if err != nil {
			return err
		}
		// A tip that was broken when it was saved is left to restoreBranches.
		existing, err := g.ExistingCommits(ctx, lists.Distinct(tips...))
		if err != nil {
			return err
		}
		headIsGone := removal.HeadCommit != "" && !slices.Contains(existing, removal.HeadCommit)
		if whole, err := g.HasHistory(ctx, slices.Concat(existing, named), isPartial); err != nil || whole && !headIsGone {
			return err
		}
		whole, err := g.HasHistory(ctx, existing, isPartial)
		if err != nil {
			return err
		}
		if whole && !headIsGone {
			w.Warn("its reflogs and any paused operation are left out, since the repository has lost commits that they name")
			return trashed.DropFromGitDir(entry, "HEAD", "index")
		}
		if err := startAfresh(ctx, w, entry); err != nil {
			return err
		}
	}
	record.StartCommit, record.BaseCommit = removal.HeadCommit, removal.HeadCommit
	return trashed.DropFromGitDir(entry)
}

// startAfresh rewrites the entry as if its worktree had stood at the present tip of its target.
func startAfresh(ctx context.Context, w *workspace.Workspace, entry *trash.Entry) error {
	target, err := branch.FindTarget(ctx, w, entry.Worktree.Line)
	if err != nil {
		return err
	}
	main, _ := w.HeadIn(ctx, w.Repo.CommonDir)
	start := cmp.Or(append(target.Tips(), main.Commit)...)
	if start == "" {
		return fault.New(fault.Damaged, "the repository has no commit to restore %s on", entry.Worktree.Name).Try("its files are in %s", entry.Tree())
	}
	removal := entry.Worktree.Removal
	entry.LostCommit = cmp.Or(removal.HeadCommit, entry.Worktree.StartCommit)
	removal.HeadBranch = entry.Worktree.Branch
	removal.HeadCommit = start
	removal.Branches = nil
	if entry.Worktree.Branch != "" {
		removal.Branches = []store.SavedBranch{{Name: entry.Worktree.Branch, Tip: start}}
	}
	return w.Trash().Put(entry)
}
