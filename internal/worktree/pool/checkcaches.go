package pool

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/cargo"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// checkRemains is what the last check left in the checkout.
type checkRemains struct {
	// caches may stay for the next check.
	caches []string
	// others lists the untracked paths, to save a second walk of the whole tree. It is valid while isListed is set.
	others   []string
	isListed bool
}

// keepCaches finds the untracked paths that may stay for the next check: those that check.keep names, and Cargo's
// target directories, from which it deletes what Cargo would not notice to be stale.
// changed lists the tracked files that differ from the last check's.
func (t Temporary) keepCaches(ctx context.Context, changed []string) (checkRemains, error) {
	others, err := t.Others(ctx)
	if err != nil {
		return checkRemains{}, err
	}
	caches, err := t.namedCaches(others)
	if err != nil {
		return checkRemains{}, err
	}
	for _, other := range others {
		if target := filepath.Join(t.WorkTree, other); cargo.IsTarget(target) {
			if err := cargo.Prune(t.WorkTree, target, changed); err != nil {
				return checkRemains{}, err
			}
			caches = append(caches, other)
		}
	}
	// Caches are about to be moved aside, which outdates the list.
	return checkRemains{caches: lists.Distinct(caches...), others: others, isListed: len(caches) == 0}, nil
}

func (t Temporary) hasCargoTarget(paths []string) bool {
	return slices.ContainsFunc(paths, func(name string) bool { return cargo.IsTarget(filepath.Join(t.WorkTree, name)) })
}

// namedCaches returns the matches of check.keep that lie in the untracked paths.
func (t Temporary) namedCaches(others []string) (caches []string, err error) {
	untracked := lists.NewPaths(others)
	visit := func(match string, entry fs.DirEntry) error {
		if !untracked.Holds(match) || disk.Obstructed(t.WorkTree, match) {
			return nil
		}
		caches = append(caches, match)
		if entry.IsDir() {
			return doublestar.SkipDir
		}
		return nil
	}
	for _, glob := range t.w.Settings.Check.Keep {
		err = errors.Join(err, doublestar.GlobWalk(os.DirFS(t.WorkTree), glob, visit, doublestar.WithNoFollow()))
	}
	return caches, err
}

// stash holds build caches outside the checkout while the installed files are restored.
// A cache may lie among the installed files, where restoring would delete it.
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

// outdateBytecode keeps Python from using the kept bytecode of a file's previous version.
// Python compares times in whole seconds. So the returned function, called after the files have been rewritten,
// gives each of them a later second than it had.
func (t Temporary) outdateBytecode(files []string) func() {
	before := map[string]time.Time{}
	for _, name := range files {
		if strings.HasSuffix(name, ".py") && !disk.Obstructed(t.WorkTree, name) {
			file := filepath.Join(t.WorkTree, name)
			before[file] = disk.ModTime(file)
		}
	}
	return func() {
		for file, was := range before {
			info, err := os.Lstat(file)
			if err == nil && info.Mode().IsRegular() && info.ModTime().Unix() <= was.Unix() {
				_ = os.Chtimes(file, time.Time{}, was.Add(time.Second)) // we have just written it
			}
		}
	}
}
