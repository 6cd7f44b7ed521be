package pool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// copy copies a template's installed files. If that fails, it leaves the checkout as it found it.
func (in installing) copy(ctx context.Context, t *Template, planned move) (Claimed, error) {
	if !in.canReceive(&t.installation) || anyExists(t.Tree, in.to.caches) {
		return Claimed{}, nil
	}
	err := in.withRoomFor(&t.installation, func() error {
		if err := in.copyInstalled(ctx, t, in.tree()); err != nil {
			return errors.Join(errNotCopied, in.discard(t.Roots))
		}
		return nil
	})
	if errors.Is(err, errNotCopied) {
		return Claimed{}, in.takeBack(ctx, t)
	}
	if err != nil {
		return Claimed{}, err
	}
	in.outdate(planned, t.FinishedAt)
	return t.claimed(), nil
}

var errNotCopied = errors.New("the template could not be copied")

// anyExists reports whether the tree at top has one of the paths.
func anyExists(top string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return disk.Exists(filepath.Join(top, path)) })
}

func (in installing) tree() installed.Tree {
	return installed.Tree{Top: in.to.Path, GitDir: in.to.GitDir}
}

// replaceable lists what setup has placed, other than single files.
func (in installing) replaceable() []string {
	return slices.Concat(in.to.Manifest.Directories, in.to.Manifest.Submodules, in.to.Manifest.Symlinks)
}

// canReceive reports whether an installation suits the checkout's uncommitted files too, and would replace
// nothing that someone has written meanwhile.
func (in installing) canReceive(made *installation) bool {
	known := lists.NewPaths(slices.Concat(in.replaceable(), in.to.Manifest.Files, in.to.caches))
	for _, root := range made.Roots {
		if !known.Meets(root) && (disk.Exists(filepath.Join(in.to.Path, root)) || disk.Obstructed(in.to.Path, root)) {
			return false
		}
	}
	isUnchanged := slices.Equal(in.placed, provision.Fingerprints(in.to.Path, pathsOf(in.placed)))
	return isUnchanged && in.outlasts(made, in.uncommitted)
}

// withRoomFor runs fill while an installation's roots are free. Those of setup's directories, links and submodules
// that the installation has too are discarded. Single copies and caches wait outside the tree.
func (in installing) withRoomFor(made *installation, fill func() error) error {
	roots := lists.NewPaths(made.Roots)
	replaced := slices.DeleteFunc(in.replaceable(), func(path string) bool { return !roots.Meets(path) })
	if err := in.discard(replaced); err != nil {
		return err
	}
	if slices.ContainsFunc(in.to.Manifest.Submodules, roots.Meets) {
		if err := gitdir.DropModules(in.to.GitDir); err != nil {
			return err
		}
	}
	waiting := made.amongInstalled(slices.Concat(in.to.Manifest.Files, in.to.caches))
	return whileAside(in.to.Path, waiting, func() error {
		if anyExists(in.to.Path, made.Roots) {
			return errNotCopied
		}
		return fill()
	})
}

// whileAside runs do without some paths of a checkout, and without the directories that only they were in.
func whileAside(top string, paths []string, do func() error) (err error) {
	scratch := store.ScratchFor(top, store.NewID())
	var moved []string
	defer func() {
		var stuck error
		for _, path := range moved {
			stuck = errors.Join(stuck, disk.Move(filepath.Join(scratch, path), filepath.Join(top, path)))
		}
		if err = errors.Join(err, stuck); stuck == nil {
			err = errors.Join(err, disk.RemoveTree(scratch))
		}
	}()
	for _, path := range paths {
		if err := disk.Move(filepath.Join(top, path), filepath.Join(scratch, path)); err != nil {
			return err
		}
		moved = append(moved, path)
		if err := disk.RemoveWithEmptyParents(top, path); err != nil {
			return err
		}
	}
	return do()
}

// amongInstalled returns those of the paths that lie in an installation's directories.
func (made *installation) amongInstalled(paths []string) []string {
	roots := lists.NewPaths(made.Roots)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !roots.Holds(path) })
}

// discard removes paths that setup or a copy has just made, and the directories that only they were in.
func (in installing) discard(paths []string) error {
	for _, path := range paths {
		if disk.Obstructed(in.to.Path, path) {
			continue
		}
		if err := store.Discard(in.root, filepath.Join(in.to.Path, path)); err != nil {
			return err
		}
		if err := disk.RemoveWithEmptyParents(in.to.Path, path); err != nil {
			return err
		}
	}
	return nil
}

// takeBack places setup's files again after a copy has failed, and retires the template if that is to blame.
func (in installing) takeBack(ctx context.Context, t *Template) error {
	isSound := in.isAsInstalled(ctx, in.templateTree(t))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !isSound {
		if err := in.retireTemplate(t.ID); err != nil {
			return err
		}
	}
	return in.placeAgain(ctx)
}

func (in installing) placeAgain(ctx context.Context) error {
	if err := errors.Join(in.discard(in.to.Manifest.Submodules), forgetInstall(in.to.GitDir)); err != nil {
		return err
	}
	for _, path := range in.to.Manifest.Submodules {
		if err := os.MkdirAll(filepath.Join(in.to.Path, path), 0o777); err != nil {
			return err
		}
	}
	scratch := store.ScratchFor(in.to.Path, store.NewID())
	tree := provision.Tree{Path: in.to.Path, GitDir: in.to.GitDir, Commit: in.wanted.commit, Scratch: scratch}
	_, err := provision.PlaceFiles(ctx, in.Workspace, tree)
	return err
}

// takeFromSpare moves the installed files out of a prepared spare, for a result that cannot be copied.
func (in installing) takeFromSpare(ctx context.Context) (Claimed, error) {
	if in.to.isHelper {
		return Claimed{}, nil
	}
	s, err := in.claimAnyPrepared(ctx, in.wanted, func(s *preparedSpare, planned move) (bool, error) {
		if !in.canReceive(&s.installation) {
			return false, nil
		}
		err := in.withRoomFor(&s.installation, func() error { return in.moveInstalled(ctx, s) })
		if errors.Is(err, errNotCopied) {
			return false, in.placeAgain(ctx)
		}
		in.outdate(planned, s.FinishedAt)
		return err == nil, errors.Join(err, in.dropPrepared(s))
	})
	if s == nil || err != nil {
		return Claimed{}, err
	}
	claimed := s.claimed()
	return claimed, LinkSpare(claimed.Prepared, in.to.Path)
}

func (in installing) moveInstalled(ctx context.Context, s *preparedSpare) error {
	gitDir := in.gitIn(s).GitDir
	if err := checkout.Revoke(gitDir); err != nil {
		return err
	}
	for _, root := range s.Roots {
		if err := disk.Move(filepath.Join(s.Tree, root), filepath.Join(in.to.Path, root)); err != nil {
			return err
		}
	}
	if err := errors.Join(gitdir.MoveModules(gitDir, in.to.GitDir), installed.Move(gitDir, in.to.GitDir)); err != nil {
		return err
	}
	if err := rewritePath(ctx, s.Mentions, s.Tree, in.tree()); err != nil {
		return err
	}
	return provision.RelinkSubmodules(ctx, gitcmd.Checkout(in.to.Path, in.to.GitDir), s.Tree, gitDir)
}

// outdate makes build tools notice the sources that differ from the ones that prepare saw.
// The tools compare times, so it touches each such source that is older than prepare's result.
func (in installing) outdate(planned move, made time.Time) {
	for _, change := range slices.Concat(planned.changes(), in.uncommitted) {
		file := filepath.Join(in.to.Path, change.Path)
		info, err := os.Lstat(file)
		isOlder := err == nil && info.Mode().IsRegular() && info.ModTime().Before(made)
		if isOlder && !disk.Obstructed(in.to.Path, change.Path) {
			_ = disk.Touch(file) // we have just written it
		}
	}
}
