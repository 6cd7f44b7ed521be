package trash

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// plan lists how a removed tree differs from a clean checkout. Paths are bytes, because JSON would mangle a
// file name that is not UTF-8.
type plan struct {
	store.Format
	Residue [][]byte `json:"residue"`
	Deleted [][]byte `json:"deleted"`
	// Install is set when the tree is a checkout with that install in it.
	Install *Install `json:"install,omitempty"`
}

// Versions keeps a release that knows nothing of installs from restoring an entry without its installed files.
func (p *plan) Versions() (written, readable int) {
	const withInstall = 2
	if p.Install != nil {
		return withInstall, withInstall
	}
	return store.Version, withInstall
}

func (t Trash) plans(entry *Entry) store.Table[plan, *plan] {
	return store.Open[plan](t.Store, filepath.Join("trash", entry.ID()))
}

func asBytes(paths []string) [][]byte {
	converted := make([][]byte, len(paths))
	for i, path := range paths {
		converted[i] = []byte(path)
	}
	return converted
}

// Split frees an entry's tree for reuse, by moving the files that git cannot write again into the residue.
// The directories in kept stay in the tree, and so does install, which may be nil.
// Afterwards the tree no longer belongs to the entry.
func (t Trash) Split(entry *Entry, snapshot *checkout.Snapshot, difference checkout.Difference, kept []string, install *Install) error {
	residue := slices.DeleteFunc(slices.Clone(difference.Residue), func(path string) bool { return slices.Contains(kept, path) })
	if err := disk.RemoveTree(entry.residue()); err != nil { // a killed MakeWhole leaves empty directories
		return err
	}
	if err := t.plans(entry).Put("plan", &plan{Residue: asBytes(residue), Deleted: asBytes(difference.Deleted), Install: install}); err != nil {
		return err
	}
	entry.Phase, entry.Snapshot = Splitting, snapshot
	if err := t.Put(entry); err != nil {
		return err
	}
	for _, path := range residue {
		if err := disk.Move(filepath.Join(entry.Tree(), path), filepath.Join(entry.residue(), path)); err != nil {
			return err
		}
	}
	entry.Phase = Residue
	entry.HandedOn = kept
	if install != nil {
		entry.Installed = install.Roots
	}
	entry.Size = nil
	return t.Put(entry)
}

// MakeWhole brings an entry's tree back to how it was removed, from any phase.
// If its install is gone, the changes to that install become an Overlay.
func (t Trash) MakeWhole(ctx context.Context, entry *Entry, reinstall Reinstall) error {
	if entry.Phase == Whole {
		return nil
	}
	planned, err := t.plans(entry).Get("plan")
	if store.IsNewer(err) {
		return err
	}
	if planned == nil {
		return errors.Join(fault.New(fault.Damaged, "the trash entry %s has lost its plan", entry.ID()).
			Try("its changed files are in %s", entry.residue()), err)
	}
	if entry.Phase == Residue {
		if err := t.rebuild(ctx, entry, planned, reinstall); err != nil {
			return errors.Join(err, disk.RemoveTree(entry.Tree()))
		}
		entry.Phase = Splitting
		if err := t.Put(entry); err != nil {
			return err
		}
	}
	lacksInstall := HasOverlay(t.GitDir(entry.ID()))
	for _, path := range planned.Residue {
		to := filepath.Join(entry.Tree(), string(path))
		if lacksInstall && planned.Install.Holds(string(path)) {
			to = filepath.Join(entry.Tree(), WaitingDir, string(path))
		}
		if from := filepath.Join(entry.residue(), string(path)); disk.Exists(from) {
			if err := disk.Move(from, to); err != nil {
				return err
			}
		}
	}
	entry.Phase, entry.Size, entry.Installed = Whole, nil, nil
	if err := t.Put(entry); err != nil {
		return err
	}
	return disk.RemoveTree(entry.residue())
}

// rebuild writes the tracked and installed files of a split entry again, and clears the paths that the residue
// replaces or that were deleted.
func (t Trash) rebuild(ctx context.Context, entry *Entry, planned *plan, reinstall Reinstall) error {
	if err := disk.RemoveTree(entry.Tree()); err != nil {
		return err
	}
	if err := os.Mkdir(entry.Tree(), 0o777); err != nil {
		return err
	}
	if err := entry.Snapshot.Rebuild(ctx, t.Repo, t.GitDir(entry.ID()), entry.Tree()); err != nil {
		// If the pin was deleted and git has pruned its commit, a retry cannot help. Keep the files that git
		// could write.
		if pinned, resolveErr := gitcmd.Shared(t.Repo).ResolveCommit(ctx, entry.Snapshot.Commit); pinned != "" || resolveErr != nil {
			return err
		}
		entry.LostFiles = true
	}
	if planned.Install != nil {
		if err := t.reinstall(ctx, entry, planned, reinstall); err != nil {
			return err
		}
	}
	for _, path := range slices.Concat(planned.Residue, planned.Deleted) {
		if err := clearPath(entry.Tree(), string(path)); err != nil {
			return err
		}
	}
	return nil
}
