package pool

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
	"github.com/agent-wt/git-agent-wt/setup"
)

// checkInstall replaces the untracked files of the check's checkout with setup's files and a fresh install.
// The tracked files are already those of the commit.
type checkInstall struct {
	Temporary
	pool   Pool
	wanted need
	left   *checkRemains
	caches stash
	// inPlace makes prepare run in the checkout itself, so that nothing is copied from a template.
	inPlace bool
	output  io.Writer
}

// errInstallAgain means that the last check's installed files cannot be made equal to a fresh install.
var errInstallAgain = errors.New("the installed files are out of date")

// reuse keeps the last check's install, and undoes what that check did to it. It writes only what differs.
func (c checkInstall) reuse(ctx context.Context, last *installation) error {
	if last == nil || last.Template != "" && !c.pool.isCurrent(c.pool.Template(last.Template)) {
		return errInstallAgain
	}
	if _, ok := c.pool.serves(ctx, last, c.wanted); !ok {
		return errInstallAgain
	}
	if err := c.clearUntracked(ctx, last.Roots); err != nil {
		return err
	}
	if err := c.undoChanges(ctx, last); err != nil {
		return err
	}
	manifest, err := c.placeFiles(ctx)
	if err != nil {
		return err
	}
	if !c.pool.hasSameCopies(last, placedBy(c.WorkTree, manifest)) {
		return errInstallAgain
	}
	return nil
}

func (c checkInstall) undoChanges(ctx context.Context, last *installation) error {
	difference, err := installed.Compare(ctx, c.installedTree())
	if err != nil {
		return err
	}
	if len(difference.Edited) > 0 {
		return errors.Join(errInstallAgain, c.pool.noteStoreEdit(difference.Edited))
	}
	if len(difference.Changed)+len(difference.Deleted) == 0 {
		for _, added := range difference.Added {
			err = errors.Join(err, c.discard(added))
		}
		return err
	}
	template := c.pool.Template(last.Template)
	if c.inPlace || template == nil {
		return errInstallAgain
	}
	return c.pool.copyInstalled(ctx, template, c.installedTree())
}

// fromEmpty installs from a template, or else runs prepare. It returns nil if the next check cannot reuse the result.
func (c checkInstall) fromEmpty(ctx context.Context) (*installation, error) {
	// A new install would list an edited file as sound, so only an earlier one can tell.
	// A template with a known edit is retired too, since the store may have been cleaned by now.
	if err := c.pool.noteStoreEdit(StoreEdits(ctx, c.w)); err != nil {
		return nil, err
	}
	if err := installed.Forget(c.GitDir); err != nil {
		return nil, err
	}
	if err := c.clearUntracked(ctx, nil); err != nil {
		return nil, err
	}
	originals, err := provision.NoteOriginals(ctx, c.w, c.WorkTree)
	if err != nil {
		return nil, err
	}
	manifest, err := c.placeFiles(ctx)
	if err != nil || len(c.w.Settings.Hooks.Prepare) == 0 {
		return nil, err
	}
	if !c.inPlace {
		to := Bare{
			Path: c.WorkTree, GitDir: c.GitDir, Recipe: c.wanted.recipe, Manifest: manifest,
			caches: c.caches.paths, isHelper: true,
		}
		claimed, err := c.pool.Install(ctx, to, c.output)
		if err != nil {
			return nil, err
		}
		// The template's Cargo target may have another commit's binaries, since sources are not inputs of prepare.
		if c.hasCargoTarget(claimed.Installed) {
			c.inPlace = true
			return c.fromEmpty(ctx)
		}
		if claimed.Prepared != nil {
			if t := c.pool.Template(claimed.Prepared.Template); t != nil {
				return &t.installation, nil
			}
			return nil, nil
		}
	}
	return c.prepareHere(ctx, manifest, originals.Of(manifest.Directories))
}

func (c checkInstall) placeFiles(ctx context.Context) (setup.Manifest, error) {
	manifest, err := provision.PlaceFiles(ctx, c.w, c.tree(c.wanted.commit))
	if err != nil {
		return manifest, err
	}
	return manifest, c.checkSubmodules(ctx, c.wanted.commit)
}

// prepareHere runs prepare with the build caches in place. The result can be reused only if all of it is in the
// listing, so not if prepare has written to a tracked file, a copied file, a submodule or a cache.
func (c checkInstall) prepareHere(
	ctx context.Context, manifest setup.Manifest, originals []store.Copy,
) (*installation, error) {
	if err := c.caches.putBack(); err != nil {
		return nil, err
	}
	copies := provision.AddCopies(nil, c.WorkTree, manifest.Files)
	caches := provision.Fingerprints(c.WorkTree, c.caches.paths)
	prepared, err := c.pool.PrepareInPlace(ctx, c.WorkTree, nil, copies, c.output)
	if err != nil {
		return nil, err
	}
	edited, _, editedErr := uncommitted(ctx, c.Git, c.wanted.commit)
	others, othersErr := c.Others(ctx)
	if err := errors.Join(editedErr, othersErr); err != nil {
		return nil, err
	}
	roots := lists.Except(others, slices.Concat(manifest.Files, c.caches.paths))
	switch {
	case len(edited) > 0, len(manifest.Submodules) > 0, c.hasCargoTarget(roots),
		slices.ContainsFunc(manifest.Files, lists.NewPaths(roots).Meets),
		!slices.Equal(copies, provision.AddCopies(nil, c.WorkTree, manifest.Files)),
		!slices.Equal(caches, provision.Fingerprints(c.WorkTree, c.caches.paths)):
		return nil, nil
	}
	if installed.Scan(ctx, c.installedTree(), store.NewID(), roots) != nil {
		return nil, ctx.Err() // without a listing, the next check installs again
	}
	made := &installation{
		Prepared: *prepared, Commit: c.wanted.commit, Recipe: c.wanted.recipe, Setup: provision.SetupDigest(c.w),
		Tools: c.wanted.tools, Dirs: originals, Roots: roots,
	}
	made.NotInMain = slices.DeleteFunc(slices.Clone(roots), func(name string) bool {
		isDir := disk.IsDir(filepath.Join(c.WorkTree, name))
		return isDir || c.w.Main == "" || disk.Exists(filepath.Join(c.w.Main, name))
	})
	return made, nil
}
