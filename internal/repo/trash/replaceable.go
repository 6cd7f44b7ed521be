package trash

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// buildDirs are the names under which package managers and build tools keep what they can make again.
// Names that people also give to their own results, such as out, tmp and vendor, are left out.
var buildDirs = []string{
	"node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".angular",
	".venv", "venv", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".nox",
	"target", "build", "dist", "_build", ".build", ".gradle", ".dart_tool", ".stack-work", "dist-newstyle",
	".zig-cache", "Pods", "DerivedData",
}

// IsBuildDir reports whether an ignored directory has the name of a known build or dependency directory.
func IsBuildDir(dir string) bool { return slices.Contains(buildDirs, path.Base(dir)) }

// replaceable is a directory of an entry that can be made again.
type replaceable struct {
	entryID string
	path    string
	size    int64
}

// replaceableDirs lists the directories that may be dropped early and are large enough to matter, the largest
// first. entries come newest first. Of two directories of one size, the older goes first.
func replaceableDirs(entries []*Entry, maxSize int64) (dirs []replaceable) {
	const megabyte = 1e6
	for _, entry := range slices.Backward(entries) {
		if entry.Size == nil {
			continue
		}
		for _, dir := range entry.Worktree.Removal.Disposable {
			if !entry.canDrop(dir) {
				continue
			}
			large := min(megabyte, maxSize/10)
			if overlaps(entry.Installed, dir) { // all that the entry has of it was written by its occupant
				large = megabyte
			}
			if size := disk.Usage(filepath.Join(entry.Files(), dir)); size > large {
				dirs = append(dirs, replaceable{entryID: entry.ID(), path: dir, size: size})
			}
		}
	}
	slices.SortStableFunc(dirs, func(a, b replaceable) int { return cmp.Compare(b.size, a.size) })
	return dirs
}

// canDrop reports whether one of the entry's disposable directories can be made again: it is a build directory,
// or setup or prepare placed it and nobody has changed it.
func (e *Entry) canDrop(dir string) bool {
	seal, isPlaced := e.Worktree.Placed[dir]
	if !isPlaced && !IsBuildDir(dir) {
		return false
	}
	if e.Phase == Deleting || disk.Obstructed(e.Files(), dir+"/") || e.holdsMount() {
		return false
	}
	return IsBuildDir(dir) || seal.Intact(filepath.Join(e.Files(), dir))
}
