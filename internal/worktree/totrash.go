package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// trashWorktree moves a judged worktree to the trash. Renaming its directory is the
// point of no return: before it a failure is undone, and after it finished.
func trashWorktree(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, facts verdict.Facts, policy verdict.Policy) (Removed, error) {
	ctx = context.WithoutCancel(ctx)
	record := wt.Record
	removal, err := planRemoval(ctx, w, wt, facts, policy)
	if err != nil {
		return Removed{}, err
	}
	record.Phase, record.Removal = store.Removing, removal
	if err := w.Save(record); err != nil {
		return Removed{}, err
	}
	if err := moveToTrash(ctx, w, wt, facts.IndexIsHead); err != nil {
		return Removed{}, errors.Join(fmt.Errorf("%s is kept, because it could not be moved to the trash: %w", record.Name, err), undoRemoval(w, record))
	}
	return finishRemoval(ctx, w, record, facts.BranchIsTarget)
}

func planRemoval(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, facts verdict.Facts, policy verdict.Policy) (*store.Removal, error) {
	id := store.NewID()
	removal := &store.Removal{
		TrashID: id, At: store.Now(), From: wt.Phase, NoFiles: !disk.Exists(wt.Path),
		HeadBranch: facts.Head.Branch, HeadCommit: facts.Head.Commit,
		KeepBranch: policy.KeepBranch || !wt.OwnsBranch, MustBeHeld: facts.BranchTip,
		Disposable: facts.Disposable(wt.Copies),
	}
	if len(w.Settings.Pool.Keep) > 0 {
		removal.Ignored = facts.Ignored
	}
	// The branch is deleted only if another ref holds MustBeHeld.
	// That is its base when its own commits have landed or were given up, and its tip otherwise.
	if facts.BranchLanded || len(facts.Unpushed) > 0 && policy.GivesUpCommits() {
		removal.MustBeHeld = wt.BaseCommit
	}
	if wt.PR != 0 && wt.BaseRef == branch.PullRequestBase(wt.PR) && removal.MustBeHeld == wt.BaseCommit {
		removal.MustBeHeld = "" // the forge holds it
	}
	if removal.MustBeHeld == wt.Landed.Commit && wt.Landed.As != "" {
		removal.MustBeHeld = wt.Landed.As
	}
	root, err := trashRoot(ctx, w, wt.Path)
	if err != nil {
		return nil, err
	}
	removal.Dir = trash.EntryDir(root, id)
	if removal.Branches, err = saveBranches(ctx, w, wt, facts); err != nil {
		return nil, err
	}
	if snapshot := checkout.Load(wt.GitDir); snapshot != nil && wt.GitDir != "" {
		removal.Pin = snapshot.Commit
	} else {
		removal.Pin = cmp.Or(wt.StartCommit, wt.BaseCommit)
	}
	if !trash.PinsCanBePruned(w.GitConfig) {
		removal.TargetPins = lists.Except(lists.Distinct(facts.LandingTips...), []string{removal.Pin})
	}
	// Nothing guards the checkout's commit while the worktree is elsewhere, so git gc may have taken it.
	if removal.Pin != removal.HeadCommit && removal.Pin != "" {
		if removal.Pin, err = w.Git().ResolveCommit(ctx, removal.Pin); err != nil {
			return nil, err
		}
	}
	return removal, nil
}

// trashRoot returns a root on the worktree's filesystem, so that moving the tree to the trash is a rename.
func trashRoot(ctx context.Context, w *workspace.Workspace, path string) (string, error) {
	root := filepath.Dir(path)
	if store.RootID(root) != "" {
		return root, nil
	}
	if usual := w.Root(); !disk.Exists(path) || disk.SameDevice(disk.Nearest(usual), path) && disk.Writable(disk.Nearest(usual)) {
		root = usual
	} else {
		root = filepath.Join(root, ".agent-wt")
	}
	return root, w.MakeRoot(ctx, root)
}

func moveToTrash(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, indexIsHead bool) error {
	removal := wt.Removal
	if err := w.Trash().Save(ctx, removal, wt.GitDir, w.GitConfig, indexIsHead); err != nil {
		return err
	}
	if err := makeEntryDir(removal.Dir, w.Repo.CommonDir); err != nil {
		return err
	}
	if _, locked := gitdir.Locked(wt.GitDir); wt.GitDir != "" && !locked {
		if err := gitdir.Lock(wt.GitDir, movingReason); err != nil {
			return err
		}
	}
	wt.Git().StopMonitor(ctx)
	if removal.NoFiles {
		return os.Mkdir(trash.TreeOf(removal), 0o777)
	}
	return disk.Move(wt.Path, trash.TreeOf(removal))
}

// makeEntryDir makes the directory of a trash entry, with the file that names its repository.
func makeEntryDir(dir, commonDir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	// The entry is private, because the worktree may have been in a private directory.
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, trash.RepositoryFile), []byte(commonDir+"\n"), 0o666)
}

// movingReason is the reason of the lock that keeps git worktree prune from taking
// the index and HEAD of a worktree on its way to the trash, or back.
const movingReason = "git agent-wt is moving it to or from the trash"

// unlockAfterMove releases the git worktree lock that covered the move. A lock that the user set stays.
func unlockAfterMove(gitDir string) error {
	if reason, _ := gitdir.Locked(gitDir); gitDir == "" || reason != movingReason {
		return nil
	}
	return gitdir.Unlock(gitDir)
}

func undoRemoval(w *workspace.Workspace, record *store.Record) error {
	if err := errors.Join(w.Trash().Forget(record.Removal), unlockAfterMove(findHalfMade(w, record).GitDir)); err != nil {
		return err
	}
	record.Phase, record.Removal = record.Removal.From, nil
	return w.Save(record)
}

// finishRemoval does all that follows the rename. Each step can be repeated.
func finishRemoval(ctx context.Context, w *workspace.Workspace, record *store.Record, branchIsHeld bool) (Removed, error) {
	removal := record.Removal
	removed := Removed{Name: record.Name, Path: record.Path, TrashID: &removal.TrashID}
	pool.NoteDemand(w, record.Slot)
	if err := pool.UnlinkSpare(record.Prepared); err != nil {
		return removed, err
	}
	// Left there, the .git file would act on the next worktree of this name.
	if pointer := filepath.Join(trash.TreeOf(removal), ".git"); !disk.IsDir(pointer) {
		if err := disk.WhileWritable(trash.TreeOf(removal), func() error { return disk.Remove(pointer) }); err != nil {
			return removed, err
		}
	}
	err := w.ChangeShared(ctx, func(g gitcmd.Git) error {
		if err := unregister(ctx, w, g, record); err != nil {
			return err
		}
		kept, err := pinAndDeleteBranch(ctx, w, g, record, branchIsHeld)
		if kept {
			removed.KeptBranch = &record.Branch
		}
		return err
	})
	if err != nil {
		return removed, err
	}
	if err := reportTeardown(w, record, removal.NoFiles); err != nil {
		return removed, err
	}
	if err := w.Trash().Admit(record); err != nil {
		return removed, err
	}
	return removed, errors.Join(disk.RemoveTree(record.Scratch()), w.Store.Worktrees().Delete(record.Key()))
}
