package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// FindMoved returns the directory that holds a displaced worktree's files, or "".
func FindMoved(w *workspace.Workspace, wt workspace.Worktree) string {
	common := w.Repo.CommonDir
	candidates := []string{wt.Path, filepath.Join(w.Root(), filepath.Base(wt.Path))}
	if moved, ours := store.Relocate(wt.Path, wt.CommonDir, common); moved != wt.Path {
		candidates = append([]string{moved}, candidates...)
	} else if !ours {
		candidates = candidates[1:] // a copy must never take the original's
	}
	if wt.GitDir != "" {
		candidates = append(candidates, store.FindMoved(filepath.Dir(wt.Path), wt.GitDir))
	}
	was := gitdir.OfWorktree(wt.CommonDir, wt.GitDirName)
	for _, top := range candidates {
		named, err := gitdir.Of(top)
		lost := err != nil && top == wt.Path && disk.IsDir(top) && !disk.IsDir(filepath.Join(top, ".git"))
		// In a copy of the repository, the copied worktree still names the original's git dir.
		stale := err == nil && (named == wt.GitDir || named == was && (top != wt.Path || !gitdir.Is(named)))
		if top != "" && (lost || stale) {
			return top
		}
	}
	return ""
}

// Relink points a worktree's record and both of git's pointers at top.
func Relink(ctx context.Context, w *workspace.Workspace, record *store.Record, top string) error {
	return withLocked(ctx, w.Location, record, func(wt workspace.Worktree) error {
		oldTop, oldGitDir := wt.Path, gitdir.OfWorktree(wt.CommonDir, wt.GitDirName)
		return w.ChangeShared(ctx, func(g gitcmd.Git) error {
			dir := wt.GitDir
			if dir == "" {
				dir = gitdir.OfWorktree(w.Repo.CommonDir, wt.GitDirName)
				if disk.Exists(dir) {
					dir += "-" + wt.ID
				}
				if err := inventGitDir(ctx, w, g, dir, wt.Record); err != nil {
					return err
				}
				if err := mark(dir, wt.Record); err != nil {
					return err
				}
			}
			if err := gitdir.PointBack(dir, top); err != nil {
				return err
			}
			if err := gitdir.PointTo(top, dir); err != nil {
				return err
			}
			if err := relatePointers(w, dir, top); err != nil {
				return err
			}
			own := gitcmd.Checkout(top, dir)
			if err := errors.Join(completeGitDir(ctx, w, own, wt.Record), provision.RelinkSubmodules(ctx, own, oldTop, oldGitDir)); err != nil {
				return err
			}
			wt.Path = top
			if err := followMove(ctx, w, wt.Record, dir, cmp.Or(wt.MovedFrom, oldTop)); err != nil {
				return err
			}
			wt.MovedFrom = ""
			wt.CommonDir = w.Repo.CommonDir
			wt.GitDirName = filepath.Base(dir)
			wt.RootID = store.RootID(filepath.Dir(top))
			return w.Save(wt.Record)
		})
	})
}

// relatePointers makes both of git's pointers relative, where git itself writes them so.
func relatePointers(w *workspace.Workspace, gitDir, top string) error {
	if !w.GitConfig.Bool("worktree.userelativepaths") || !w.GitConfig.Bool("extensions.relativeworktrees") {
		return nil
	}
	return gitdir.MakePointersRelative(gitDir, top)
}

// Forget drops the record of a worktree that is not ours, and touches nothing else.
func Forget(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	return w.Store.With(ctx, store.NameLock(record.Key()), func() error {
		if current, err := w.Get(record.Name); current == nil || current.ID != record.ID {
			return err
		}
		record.LeaveResourcesToOriginal(w.Repo.CommonDir)
		if err := reportTeardown(w, record, false); err != nil {
			return err
		}
		return w.Store.Worktrees().Delete(record.Key())
	})
}

// ReplaceCorruptRecord sets a corrupt record aside, and adopts its worktree again if git still has it.
func ReplaceCorruptRecord(ctx context.Context, w *workspace.Workspace, key string) error {
	err := w.Store.With(ctx, store.NameLock(key), func() error {
		if _, err := w.Store.Worktrees().Get(key); err == nil || store.IsNewer(err) {
			return err
		}
		file := w.Store.Worktrees().File(key)
		return os.Rename(file, file+".corrupt")
	})
	ours, _, allErr := w.All()
	if err := errors.Join(err, allErr); err != nil {
		return err
	}
	for _, wt := range w.Foreign(ours) {
		if wt.Name == key && wt.Presence == store.Present && gitdir.Line(wt.GitDir, store.MarkFile) != "" {
			if err := InferLines(ctx, w, []workspace.Worktree{wt}); err != nil {
				return err
			}
			return AdoptOne(ctx, w, wt)
		}
	}
	return nil
}
