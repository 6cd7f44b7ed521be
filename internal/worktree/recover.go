package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
	"github.com/agent-wt/git-agent-wt/slug"
)

// lockName takes a name's lock, and returns its record, if any, after finishing or
// undoing whatever a kill interrupted.
func lockName(ctx context.Context, loc *workspace.Location, name string) (*store.Record, func(), error) {
	unlock, err := loc.Store.Lock(ctx, store.NameLock(slug.Flatten(name)))
	if err != nil {
		return nil, nil, err
	}
	record, err := readRecovered(ctx, loc, name)
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return record, unlock, nil
}

// readRecovered reads a name's record, after finishing or undoing its interrupted step.
func readRecovered(ctx context.Context, loc *workspace.Location, name string) (*store.Record, error) {
	for {
		record, err := loc.Get(name)
		if record == nil || record.Settled() {
			return record, err
		}
		w, err := loc.Load(ctx)
		if err != nil {
			return nil, err
		}
		if err := recoverOne(context.WithoutCancel(ctx), w, record); err != nil {
			return nil, fmt.Errorf("%s was interrupted while %s, and recovery failed: %w", name, record.Phase, err)
		}
	}
}

// Recover settles every interrupted worktree that nobody is working on.
func Recover(ctx context.Context, w *workspace.Workspace) error {
	records, _, err := w.Store.Worktrees().All()
	for _, record := range records {
		if record.Settled() {
			continue
		}
		recoverErr := w.Store.IfFree(store.NameLock(record.Key()), func() error {
			_, err := readRecovered(ctx, w.Location, record.Name)
			return err
		})
		err = errors.Join(err, recoverErr)
	}
	return err
}

// recoverOthers settles the creations that were killed, and reports whether there were any.
// Their half-written registrations make every git worktree command fail.
func recoverOthers(ctx context.Context, loc *workspace.Location) bool {
	records, _, _ := loc.Store.Worktrees().All()
	if !slices.ContainsFunc(records, func(record *store.Record) bool { return record.Phase == store.Creating }) {
		return false
	}
	w, err := loc.Load(ctx)
	return err == nil && Recover(ctx, w) == nil
}

func recoverOne(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	switch {
	case record.Kind == store.KindHook:
		return w.Store.Worktrees().Delete(record.Key())
	case record.CommonDir != w.Repo.CommonDir:
		return fmt.Errorf("that was in the repository at %s: run the command there", record.CommonDir)
	case record.Restoring != nil:
		return resumeRestore(ctx, w, record)
	case record.Removal != nil && disk.Exists(trash.TreeOf(record.Removal)):
		_, err := finishRemoval(ctx, w, record, false)
		return err
	case record.Removal != nil:
		return undoRemoval(w, record)
	case record.Phase != store.Creating:
		return fmt.Errorf("its phase %q is not known", record.Phase)
	}
	return trashHalfMade(ctx, w, record)
}

// trashHalfMade takes back a creation.
// Someone may have found the half-made tree and worked in it, so its files go to the trash.
func trashHalfMade(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	wt := findHalfMade(w, record)
	entries, _ := os.ReadDir(record.Path)
	if wt.GitDir == "" || !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != ".git" }) {
		return rollBack(ctx, w, record)
	}
	record.GitDirName = filepath.Base(wt.GitDir)
	if err := errors.Join(mark(wt.GitDir, record), gitdir.Unlock(wt.GitDir)); err != nil {
		return err
	}
	facts := verdict.QuickFactsOf(ctx, w.Location, wt)
	facts.BranchTip, facts.Unknown = facts.Head.Commit, nil
	if facts.Head.Branch != record.Branch {
		facts.BranchTip = ""
	}
	keepBranch := !record.NewBranch || facts.BranchTip != record.StartCommit
	_, err := trashWorktree(ctx, w, wt, facts, verdict.Policy{Allow: verdict.Allow{KeepBranch: keepBranch}})
	return err
}

// findHalfMade finds the git dir of a worktree whose record may not name it yet.
func findHalfMade(w *workspace.Workspace, record *store.Record) workspace.Worktree {
	for _, dir := range gitdir.Linked(w.Repo.CommonDir) {
		if reason, _ := gitdir.Locked(dir); reason == creatingReason(record) || gitdir.Line(dir, store.MarkFile) == record.ID {
			return workspace.Worktree{Record: record, OnDisk: store.OnDisk{GitDir: dir}}
		}
	}
	return workspace.Worktree{Record: record}
}

// removeEmptyGitDirs cleans up after a git worktree add that was killed before it wrote our lock reason to the new git
// dir. The caller holds the repository lock.
func removeEmptyGitDirs(w *workspace.Workspace, record *store.Record) {
	for _, dir := range gitdir.Linked(w.Repo.CommonDir) {
		suffix, ours := strings.CutPrefix(filepath.Base(dir), record.Key())
		if ours && strings.Trim(suffix, "0123456789") == "" {
			gitdir.RemoveIfEmpty(dir)
		}
	}
}

// rollBack takes back a creation whose path nobody was given.
func rollBack(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	wt := findHalfMade(w, record)
	root := filepath.Dir(record.Path)
	if err := pool.UnlinkSpare(record.Prepared); err != nil {
		return err
	}
	if wt.GitDir == "" {
		_ = os.Remove(record.Path) // only an empty directory can be ours
	} else if err := errors.Join(store.Discard(root, record.Path), disk.RemoveTree(record.Scratch())); err != nil {
		return err
	}
	err := w.ChangeShared(ctx, func(g gitcmd.Git) error {
		if wt.GitDir == "" {
			removeEmptyGitDirs(w, record)
		} else if err := store.Discard(w.Store.Dir, wt.GitDir); err != nil {
			return err
		}
		if !record.NewBranch {
			if record.OwnsBranch {
				return w.Store.KeptBranches().Put(record.Key(), &store.KeptBranch{Line: record.Line, Tip: record.StartCommit})
			}
			return nil
		}
		tip, err := g.ResolveCommit(ctx, "refs/heads/"+record.Branch)
		if top, _, _ := branch.CheckoutOf(ctx, w, record.Branch); err != nil || tip != record.StartCommit || top != "" {
			return err
		}
		config, err := g.Config(ctx) // it has changed since it was loaded
		if err != nil {
			return err
		}
		return deleteBranch(ctx, g, config, record.Branch, tip)
	})
	// Delete the files now: the creation may have failed on a full disk.
	err = errors.Join(err, store.EmptyJunk(w.Store.Dir))
	if w.Settings.Background && disk.Exists(filepath.Join(root, store.StoreDir, "junk")) {
		w.RequestHousekeeping()
	} else {
		_ = store.EmptyJunk(root) // housekeeping reports what is left
	}
	if err != nil {
		return err
	}
	return w.Store.Worktrees().Delete(record.Key())
}
