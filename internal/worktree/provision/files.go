package provision

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/setup"
)

// PlaceFiles gives the tree the copies, links and submodules that the settings ask for. It overwrites nothing.
// On failure, the manifest lists what was placed until then.
func PlaceFiles(ctx context.Context, w *workspace.Workspace, tree Tree) (setup.Manifest, error) {
	wanted := w.Settings.Setup
	if w.Main == "" || tree.ByHook {
		if len(wanted.Copy)+len(wanted.Symlink) > 0 {
			w.Warn("setup.copy and setup.symlink need a main checkout of git's to take from")
		}
		return setup.Manifest{Files: []string{}, Directories: []string{}, Symlinks: []string{}, Submodules: []string{}}, nil
	}
	return setup.Apply(ctx, setup.Options{
		Repo: w.Repo, Config: w.GitConfig, Main: w.Main,
		Path: tree.Path, GitDir: tree.GitDir, Commit: tree.Commit, Scratch: tree.Scratch,
		Copy: wanted.Copy, Symlink: wanted.Symlink, Submodules: wanted.Submodules,
	})
}

// AddCopies returns the known copies together with the files that were just placed below top.
// Each has its digest, which later shows whether it was edited.
func AddCopies(known []store.Copy, top string, placed []string) []store.Copy {
	again := lists.Set(placed)
	copies := slices.DeleteFunc(slices.Clone(known), func(old store.Copy) bool { return again[old.Path] })
	for _, file := range placed {
		digest, _ := disk.Digest(filepath.Join(top, file)) // without a digest, the file counts as edited
		copies = append(copies, store.Copy{Path: file, Digest: digest})
	}
	return copies
}

// RemoveCopies deletes copied files below top, so that PlaceFiles copies them afresh.
func RemoveCopies(top string, copies []store.Copy) error {
	for _, copied := range copies {
		if err := disk.Remove(filepath.Join(top, copied.Path)); err != nil {
			return err
		}
	}
	return nil
}

// Fingerprints sums up each of the directories below top, so that a later change to it can be noticed.
func Fingerprints(top string, dirs []string) (prints []store.Copy) {
	for _, dir := range dirs {
		digest, _ := disk.Fingerprint(filepath.Join(top, dir)) // a partial fingerprint matches nothing later
		prints = append(prints, store.Copy{Path: dir, Digest: digest})
	}
	return prints
}

// SetupDigest sums up the settings that say what is copied and linked.
func SetupDigest(w *workspace.Workspace) string {
	include, _ := disk.ReadText(filepath.Join(w.RepoDir(), ".worktreeinclude")) // setup reports a file that cannot be read
	return disk.TextDigest(fmt.Sprintf("%#v %q %q", w.Settings.Setup, w.Settings.Pool.Keep, include))
}

// IsInputDir reports whether prepare would have used a copied directory that it did not have.
func IsInputDir(w *workspace.Workspace, prepared *store.Prepared, dir string) bool {
	return w.Settings.Setup.HasInputIn(dir) || DependsOn(w, prepared, []Change{{Path: dir, Added: true}})
}
