package worktree

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// pinUnheld pins the entry's commit early, unless a saved branch points at it.
// Otherwise the git dir, which is about to be deleted, may be all that keeps the commit from git gc.
func pinUnheld(ctx context.Context, g gitcmd.Git, removal *store.Removal) error {
	if removal.Pin == "" || slices.ContainsFunc(removal.Branches, func(b store.SavedBranch) bool { return b.Tip == removal.Pin }) {
		return nil
	}
	return g.UpdateRefs(ctx, trash.Pins(removal)...)
}

// unregister saves a trashed worktree's git dir in its entry, and has git forget the
// worktree. It can be repeated. The caller holds the repository lock.
func unregister(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, record *store.Record) error {
	if record.GitDirName == "" {
		return nil
	}
	own := gitdir.OfWorktree(w.Repo.CommonDir, record.GitDirName)
	saved := w.Trash().GitDir(record.Removal.TrashID)
	if gitdir.Line(own, store.MarkFile) != record.ID {
		// A git that was killed may have deleted our mark, and left other files.
		if disk.Exists(saved) && disk.OnlyLinksOf(own, saved) {
			return disk.RemoveTree(own)
		}
		return nil
	}
	if err := pinUnheld(ctx, g, record.Removal); err != nil {
		return err
	}
	if !disk.Exists(saved) {
		if err := disk.LinkTree(own, saved); err != nil { // not every filesystem has hard links
			return disk.Move(own, saved)
		}
	}
	if top := gitdir.Top(own); isSafeToRemove(w, own, top) && g.RemoveWorktree(ctx, top) == nil {
		return nil
	}
	return disk.RemoveTree(own)
}

// isSafeToRemove reports whether git worktree remove would take only our registration.
// Git picks the registration by its path, and deletes any checkout that has appeared there.
func isSafeToRemove(w *workspace.Workspace, own, top string) bool {
	sharesPath := func(other string) bool { return other != own && gitdir.Top(other) == top }
	return top != "" && !slices.ContainsFunc(gitdir.Linked(w.Repo.CommonDir), sharesPath) && !disk.Exists(top)
}
