package provision

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// mostObserved is the most paths that a record keeps. Beyond it, whole directories stand for their files.
const mostObserved = 1000

// CanObserve reports whether every file that prepare reads can be seen in checkouts like the one at dir.
func CanObserve(dir string) bool { return disk.CanWatchReads(dir) }

// observer finds out what one run of prepare reads.
type observer struct {
	w   *workspace.Workspace
	top string
	git gitcmd.Git
	// files are the tracked, untracked and copied files, and symlinks those of them that are links.
	files, symlinks []string
	// links are the paths of setup.symlink.
	links []string
	// watchesAll is unset if the files are not watched, and so all count as read.
	watchesAll bool
	// isHelper is set for a spare or the check's checkout.
	isHelper bool
	began    time.Time
	reads    disk.Reads
}

// newObserver looks at the checkout at top as it is before prepare.
func newObserver(ctx context.Context, w *workspace.Workspace, top string, copies []store.Copy) *observer {
	o := &observer{w: w, top: top, began: time.Now()}
	o.links = slices.DeleteFunc(linkedPaths(w, top), func(link string) bool { return !w.Settings.Setup.Links(link) })
	gitDir, err := gitdir.Of(top)
	o.isHelper = disk.Within(disk.Canonical(w.Store.Dir), gitDir)
	if err != nil || len(w.Settings.Setup.Inputs) == 0 {
		return o
	}
	o.git = gitcmd.Checkout(top, gitDir).ReadOnly()
	tracked, trackedErr := o.git.Tracked(ctx, []string{"."})
	untracked, untrackedErr := o.git.Untracked(ctx, []string{"."})
	o.watchesAll = trackedErr == nil && untrackedErr == nil
	for _, name := range slices.Concat(tracked, untracked, store.CopyPaths(copies)) {
		o.addFiles(strings.TrimSuffix(name, "/"))
	}
	return o
}

// addFiles adds a file, or all the files of a submodule.
func (o *observer) addFiles(name string) {
	walkBelow(o.top, name, func(file string, kind fs.FileMode) {
		if kind == fs.ModeSymlink {
			o.symlinks = append(o.symlinks, file)
		}
		if !kind.IsDir() {
			o.files = append(o.files, file)
		}
	})
}

// walkBelow visits a path of the checkout at top and all below it, but for git's own files.
// What we cannot read is left out, since prepare cannot read it either.
func walkBelow(top, name string, visit func(name string, kind fs.FileMode)) {
	start := filepath.Join(top, name)
	_ = filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() != ".git":
			visit(name+filepath.ToSlash(file[len(start):]), entry.Type())
		case entry.IsDir():
			return filepath.SkipDir
		}
		return nil
	})
}

// during watches while hook runs.
func (o *observer) during(hook func() error) (err error) {
	if !o.watchesAll && len(o.links) == 0 {
		return hook()
	}
	dirs := slices.Concat([]string{"."}, lists.NewPaths(o.files).Parents(), o.linkedDirs())
	o.reads = disk.WatchReads(o.top, o.files, dirs, func() { err = hook() })
	return err
}

// result describes the inputs after prepare has succeeded. last is the previous run's, and may be nil.
// Its inputs remain, because a run over an earlier result may skip files that it has read before.
func (o *observer) result(ctx context.Context, last *store.Observed) *store.Observed {
	var before store.Observed
	if last != nil {
		before = *last
	}
	var observed store.Observed
	switch {
	case !o.watchesAll || o.reads.Lost:
		observed.Read = []string{"."}
	case !o.madeOnlyCaches(ctx):
		own, linked := lists.Set(o.files), lists.NewPaths(o.links)
		read := slices.DeleteFunc(slices.Clone(o.reads.Files), func(file string) bool { return !own[file] })
		listed := slices.DeleteFunc(slices.Clone(o.reads.Listed), linked.Holds)
		// Following a link opens only its target, so every link counts as read.
		observed = summarize(lists.Sorted(read, o.symlinks, before.Read), lists.Sorted(listed, before.Listed), o.files)
	}
	observed.Linked = o.linkedInputs(store.CopyPaths(before.Linked))
	return &observed
}

// madeOnlyCaches reports whether the whole result of prepare is a build cache, such as Cargo's target.
// The tool reads every source, but it also rebuilds what has changed whenever it is used.
func (o *observer) madeOnlyCaches(ctx context.Context) bool {
	ignored, err := o.git.Ignored(ctx)
	placed := lists.NewPaths(slices.Concat(o.files, o.links))
	isNoResult := func(name string) bool {
		return placed.Meets(strings.TrimSuffix(name, "/")) || path.Base(name) == "Cargo.lock"
	}
	made := slices.DeleteFunc(ignored, isNoResult)
	if err != nil || len(made) == 0 || slices.ContainsFunc(made, func(name string) bool { return !isBuildCache(filepath.Join(o.top, name)) }) {
		return false
	}
	untracked, err := o.git.Untracked(ctx, []string{"."})
	return err == nil && len(slices.DeleteFunc(untracked, isNoResult)) == 0
}

// isBuildCache reports whether a directory is marked as a cache. Virtual environments carry that mark too.
func isBuildCache(dir string) bool {
	return disk.Exists(filepath.Join(dir, "CACHEDIR.TAG")) && !isVirtualEnv(dir)
}

// summarize describes what was read and listed in mostObserved paths at most. It may add inputs, and drops none.
func summarize(read, listed, files []string) store.Observed {
	const deepest = 8
	for depth := deepest; ; depth-- {
		witnesses := witnessesOf(listed, files)
		if len(read)+len(listed)+len(witnesses) <= mostObserved {
			return store.Observed{Read: read, Listed: listed, Witnesses: witnesses}
		}
		var whole, shallow []string
		for _, file := range read {
			whole = append(whole, cutAt(file, depth))
		}
		for _, dir := range listed {
			if depth == 0 || cutAt(dir, depth-1) != dir {
				whole = append(whole, cutAt(dir, depth))
			} else {
				shallow = append(shallow, dir)
			}
		}
		read, listed = lists.Sorted(whole), shallow
	}
}

// cutAt returns the first depth names of a path, and "." for none.
func cutAt(name string, depth int) string {
	names := strings.Split(name, "/")
	return path.Clean(path.Join(names[:min(depth, len(names))]...))
}

// witnessesOf picks one file below each subdirectory of the listed directories.
func witnessesOf(listed, files []string) (witnesses []string) {
	isListed, hasWitness := lists.Set(listed), map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if isListed[path.Dir(dir)] && !hasWitness[dir] {
				hasWitness[dir] = true
				witnesses = append(witnesses, file)
			}
		}
	}
	return lists.Sorted(witnesses)
}

// linkedDirs lists setup's links and the directories below them.
func (o *observer) linkedDirs() []string {
	dirs := slices.Clone(o.links)
	for _, link := range o.links {
		original := disk.Canonical(filepath.Join(o.w.Main, link))
		if !disk.Exists(filepath.Join(o.top, link)) { // prepare makes it anew
			continue
		}
		walkBelow(original, ".", func(name string, kind fs.FileMode) {
			if kind.IsDir() && name != "." {
				dirs = append(dirs, path.Join(link, name))
			}
		})
	}
	return dirs
}

func isSymlink(file string) bool {
	_, err := os.Readlink(file)
	return err == nil
}
