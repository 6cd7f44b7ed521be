package pool

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Recycle splits each whole trash entry into its residue, which stays, and a
// pristine rest, which becomes a spare or is deleted.
func Recycle(ctx context.Context, w *workspace.Workspace) error {
	entries, _, err := w.Trash().All()
	entries = slices.DeleteFunc(entries, func(e *trash.Entry) bool { return !awaitsRecycling(e) })
	if len(entries) == 0 {
		return err
	}
	// The list is made before any entry is locked, so that a restore does not wait for it.
	open, listErr := proc.ListOpenFiles(ctx)
	if listErr != nil {
		return errors.Join(err, listErr)
	}
	intact := intactTemplates{}
	for _, entry := range entries {
		err = errors.Join(err, recycleByID(ctx, w, entry.ID(), intact, open))
	}
	return err
}

func awaitsRecycling(entry *trash.Entry) bool {
	if entry.Phase == trash.Splitting {
		return true
	}
	return entry.Phase != trash.Deleting && !entry.StaysWhole && disk.Exists(entry.Tree())
}

// recycleFor makes a spare at once from a large removed tree that housekeeping has not reached yet.
// That is still many times quicker than a checkout.
func recycleFor(ctx context.Context, w *workspace.Workspace, recipe *checkout.Recipe) bool {
	if proc.HasMacTable { // the user would have to wait for lsof
		return false
	}
	entries, _, _ := w.Trash().All()
	for _, entry := range entries {
		// If the entry is locked, housekeeping may be making a spare of it now, which is worth the wait.
		if entry.StaysWhole || !awaitsRecycling(entry) && !w.Store.Held(trash.Lock(entry.ID())) {
			continue
		}
		snapshot := checkout.Load(w.Trash().GitDir(entry.ID()))
		if snapshot == nil || !snapshot.Large() || !snapshot.Recipe.Equal(recipe) {
			continue
		}
		if recycleByID(ctx, w, entry.ID(), intactTemplates{}, proc.OpenFiles{}) == nil && Of(w).count() > 0 {
			return true
		}
	}
	return false
}

// recycle splits one entry, unless its tree is in use or has to stay whole. The caller holds the entry's lock.
func recycle(
	ctx context.Context, w *workspace.Workspace, entry *trash.Entry, intact intactTemplates, open proc.OpenFiles,
) error {
	switch entry.Phase {
	case trash.Residue: // a kill left the rest behind
		return store.Discard(w.Root(), entry.Tree())
	case trash.Splitting:
		if err := MakeWhole(ctx, w, entry); err != nil {
			return err
		}
	case trash.Whole:
	case trash.Deleting:
		return nil
	}
	// A process that uses the tree would follow it into another agent's worktree.
	if isUsed, err := open.Touch(entry.Dir); err != nil || isUsed {
		return err
	}
	left, difference, err := compareWithSnapshot(ctx, w, entry)
	if errors.Is(err, fs.ErrPermission) { // the user's own modes are no fault
		err = nil
	}
	if err != nil || left.Snapshot == nil {
		entry.StaysWhole = ctx.Err() == nil
		return errors.Join(err, w.Trash().Put(entry))
	}
	return split(ctx, w, entry, left, difference, intact)
}

// split leaves only the residue in the entry. The rest of the tree becomes a spare if the pool has room for it.
func split(
	ctx context.Context, w *workspace.Workspace, entry *trash.Entry,
	left leftover, difference checkout.Difference, intact intactTemplates,
) error {
	p, trashed := Of(w), w.Trash()
	recipe := w.WorktreeRecipe(w.Settings.Setup.Sparse)
	isWorthRepair := len(difference.Stale)-len(left.Filtered) <= max(1000, difference.Tracked/2)
	reusable := isWorthRepair && disk.Within(w.Root(), entry.Dir) && left.Snapshot.Recipe.Equal(recipe)
	spare := reusable && p.count() < p.plainCapacity()
	if spare {
		left.Kept = keptDirs(w, entry, difference)
		left.Size = left.Snapshot.Size(left.GitDir)
		for _, dir := range left.Kept {
			left.Size += disk.Usage(filepath.Join(left.Tree, dir))
		}
		spare = p.affords(left.Size, 0)
	}
	if !spare {
		left.Kept = nil
	}
	var install *trash.Install
	if len(left.Kept) == 0 {
		install, difference = p.leaveOutInstall(ctx, entry, difference, intact)
	}
	if err := trashed.Split(entry, left.Snapshot, difference, left.Kept, install); err != nil {
		if current, _ := trashed.Get(entry.ID()); current != nil {
			current.StaysWhole = true
			err = errors.Join(err, MakeWhole(ctx, w, current))
		}
		return err
	}
	var err error
	switch prepared := entry.Worktree.Prepared; {
	case reusable && install != nil && p.wantsPrepared(prepared) && canRefill(left, install):
		err = p.receivePrepared(ctx, left, prepared)
	case spare:
		if err = discardInstall(w, left.Tree, install); err == nil {
			err = p.receive(ctx, left)
		}
	}
	return errors.Join(err, store.Discard(w.Root(), entry.Tree()))
}

// discardInstall takes the untouched installed files out of a leftover. install may be nil.
func discardInstall(w *workspace.Workspace, top string, install *trash.Install) (err error) {
	if install == nil {
		return nil
	}
	for _, root := range install.Roots {
		err = errors.Join(err, store.Discard(w.Root(), filepath.Join(top, root)))
	}
	return err
}

// compareWithSnapshot compares the renamed tree with its checkout: a file may have changed
// since the verdict. It returns no snapshot for a tree that has to stay whole.
func compareWithSnapshot(
	ctx context.Context, w *workspace.Workspace, entry *trash.Entry,
) (leftover, checkout.Difference, error) {
	left := leftover{Tree: entry.Tree(), GitDir: w.Trash().GitDir(entry.ID())}
	snapshot, removal := checkout.Load(left.GitDir), entry.Worktree.Removal
	isOfPin := snapshot != nil && snapshot.Commit == removal.Pin
	if !isOfPin || removal.NoFiles || entry.StaysWhole || trash.PinsCanBePruned(w.GitConfig) {
		return left, checkout.Difference{}, nil
	}
	var err error
	if left.Filtered, err = snapshot.Filtered(ctx, w.Repo, left.GitDir, left.Tree); err != nil {
		return left, checkout.Difference{}, err
	}
	difference, err := snapshot.CompareForReuse(left.GitDir, left.Tree, left.Filtered)
	if err == nil && !difference.TopChanged && !renamedByCase(left.Tree, difference) {
		left.Snapshot, left.Stale = snapshot, difference.Stale
	}
	return left, difference, err
}

func recycleByID(
	ctx context.Context, w *workspace.Workspace, id string, intact intactTemplates, open proc.OpenFiles,
) error {
	return w.Trash().Change(ctx, id, func(entry *trash.Entry) error { return recycle(ctx, w, entry, intact, open) })
}

// renamedByCase reports a deleted path that still leads to a file, as after a rename of README to readme on macOS.
func renamedByCase(top string, difference checkout.Difference) bool {
	return anyExists(top, difference.Deleted)
}
