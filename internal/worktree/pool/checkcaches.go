package pool

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/cargo"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// leftovers is what the last check left in the checkout.
type leftovers struct {
	// caches may stay for the next check.
	caches []string
	// others lists all that is untracked, for as long as isListed holds. That saves a second walk of the whole tree.
	others   []string
	isListed bool
}

// keepCaches finds the untracked paths that may stay for the next check: those that check.keep names, and Cargo's
// target directories, from which it deletes what Cargo would not notice to be stale.
// changed lists the tracked files that differ from the last check's.
func (t Temporary) keepCaches(ctx context.Context, changed []string) (leftovers, error) {
	others, err := t.Others(ctx)
	if err != nil {
		return leftovers{}, err
	}
	caches, err := t.namedCaches(others)
	if err != nil {
		return leftovers{}, err
	}
	for _, other := range others {
		if target := filepath.Join(t.WorkTree, other); cargo.IsTarget(target) {
			if err := cargo.Prune(t.WorkTree, target, changed); err != nil {
				return leftovers{}, err
			}
			caches = append(caches, other)
		}
	}
	// Caches are about to be moved aside, which outdates the list.
	return leftovers{caches: lists.Distinct(caches...), others: others, isListed: len(caches) == 0}, nil
}

func (t Temporary) hasCargoTarget(paths []string) bool {
	return slices.ContainsFunc(paths, func(name string) bool { return cargo.IsTarget(filepath.Join(t.WorkTree, name)) })
}

// namedCaches returns the matches of check.keep that lie in the untracked paths.
func (t Temporary) namedCaches(others []string) (caches []string, err error) {
	untracked := lists.Set(others)
	isUntracked := func(name string) bool {
		for name != "." && !untracked[name] {
			name = path.Dir(name)
		}
		return name != "."
	}
	for _, glob := range t.w.Settings.Check.Keep {
		err = errors.Join(err, doublestar.GlobWalk(os.DirFS(t.WorkTree), glob, func(match string, entry fs.DirEntry) error {
			if !isUntracked(match) || disk.Obstructed(t.WorkTree, match) {
				return nil
			}
			caches = append(caches, match)
			if entry.IsDir() {
				return doublestar.SkipDir
			}
			return nil
		}, doublestar.WithNoFollow()))
	}
	return caches, err
}

// stash holds build caches outside the checkout while the installed files are restored, since a cache may lie among those.
type stash struct {
	Temporary
	dir   string
	paths []string
}

func (t Temporary) stash(caches []string) (stash, error) {
	s := stash{Temporary: t, dir: store.ScratchFor(t.WorkTree, t.id()+"-caches")}
	if err := store.Discard(t.w.Root(), s.dir); err != nil {
		return s, err
	}
	for _, name := range lists.Sorted(caches) {
		if !disk.Exists(filepath.Join(t.WorkTree, name)) { // it lies in a cache that has been moved
			continue
		}
		if err := disk.Move(filepath.Join(t.WorkTree, name), s.placeOf(len(s.paths))); err != nil {
			return s, err
		}
		s.paths = append(s.paths, name)
	}
	return s, nil
}

func (s stash) placeOf(i int) string { return filepath.Join(s.dir, strconv.Itoa(i)) }

// putBack returns the caches to the checkout, except where setup has made a link. It can be called again.
func (s stash) putBack() error {
	for i, name := range s.paths {
		if !disk.Exists(s.placeOf(i)) || disk.Obstructed(s.WorkTree, name) || s.w.Settings.Setup.Links(name) {
			continue
		}
		if err := s.discard(name); err != nil {
			return err
		}
		if err := disk.Move(s.placeOf(i), filepath.Join(s.WorkTree, name)); err != nil {
			return err
		}
	}
	return disk.RemoveTree(s.dir)
}

// clearUntracked discards every file that the commit does not have, except the paths in keep.
func (c checkInstall) clearUntracked(ctx context.Context, keep []string) error {
	if err := c.emptySubmodules(ctx, c.wanted.commit); err != nil {
		return err
	}
	others, err := c.takeOthers(ctx)
	if err != nil {
		return err
	}
	kept, holdsKept := lists.Set(keep), map[string]bool{}
	for _, name := range keep {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			holdsKept[dir] = true
		}
	}
	for ; len(others) > 0 && err == nil; others = others[1:] {
		switch name := others[0]; {
		case kept[name]:
		case holdsKept[name]:
			var entries []fs.DirEntry
			entries, err = os.ReadDir(filepath.Join(c.WorkTree, name))
			for _, entry := range entries {
				others = append(others, path.Join(name, entry.Name()))
			}
		default:
			err = c.discard(name)
		}
	}
	return err
}

// takeOthers lists the untracked paths for a caller that is about to change them.
func (c checkInstall) takeOthers(ctx context.Context) ([]string, error) {
	if !c.left.isListed {
		return c.Others(ctx)
	}
	c.left.isListed = false
	return c.left.others, nil
}

// discard deletes a path of the checkout, and leaves a full directory to housekeeping. It follows no link.
func (t Temporary) discard(name string) error {
	if disk.Obstructed(t.WorkTree, name) {
		return errCannotFollow
	}
	file := filepath.Join(t.WorkTree, name)
	if disk.Remove(file) == nil {
		return nil
	}
	t.w.RequestHousekeeping()
	return store.Discard(t.w.Root(), file)
}
