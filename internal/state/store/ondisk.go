package store

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// MarkFile, in a worktree's git dir, holds the ID of its record.
const MarkFile = "agent-wt-id"

// StoreDir is the directory of a root that holds spares and trash.
const StoreDir = ".store"

// Presence is how a record compares with the disk.
type Presence int

// The values of Presence.
const (
	// Present means that the record and both of git's pointers agree.
	Present Presence = iota
	// Missing means that the directory was deleted.
	Missing
	// OutOfSight means that it may exist, on a disk or in a container that we cannot see.
	OutOfSight
	// Broken means that the directory is there, and a pointer is lost or stale.
	Broken
	// NotOurs means that the path holds another repository's checkout, or another tool's.
	NotOurs
)

// OnDisk is the result of comparing a worktree's record with the disk.
type OnDisk struct {
	Presence Presence
	// GitDir is empty when git no longer knows the worktree.
	GitDir string
	// Problem says what is wrong. It is empty when the worktree is Present.
	Problem string
}

// Check checks the record against the disk, without starting git. It follows
// a git worktree move by changing w.Path, and a copy of the repository by changing w.Resources.
func (w *Record) Check(common string) OnDisk {
	if w.Kind == KindHook {
		if !disk.Exists(w.Path) {
			return OnDisk{Presence: Missing, Problem: "its directory is gone"}
		}
		return OnDisk{}
	}
	if w.CommonDir != common && disk.SamePath(w.CommonDir, common) { // a release recorded paths as they were typed
		w.CommonDir, w.Path = common, disk.Canonical(w.Path)
	}
	w.LeaveResourcesToOriginal(common)
	own := gitdir.OfWorktree(common, w.GitDirName)
	if w.GitDirName == "" || gitdir.Line(own, MarkFile) != w.ID {
		own = ""
	} else if top := gitdir.Top(own); top != "" && gitdir.PointsTo(top, common, w.GitDirName) {
		w.follow(top)
		return OnDisk{GitDir: own}
	}
	standing, problem := w.diagnose(common, own)
	return OnDisk{Presence: standing, GitDir: own, Problem: problem}
}

// follow gives the record the path that git has, and remembers where the worktree was when prepare ran.
func (w *Record) follow(top string) {
	if top != w.Path && w.Prepared != nil && w.MovedFrom == "" && !disk.SameFile(top, w.Path) {
		w.MovedFrom = w.Path
	}
	if top == w.MovedFrom {
		w.MovedFrom = ""
	}
	w.Path = top
}

func (w *Record) diagnose(common, own string) (Presence, string) {
	if disk.Exists(w.Path) {
		named, err := gitdir.Of(w.Path)
		switch {
		case w.CommonDir != common && disk.SameFile(w.CommonDir, common):
			return OutOfSight, fmt.Sprintf("it was made through another mount of this repository, %s", w.CommonDir)
		case err != nil && w.CommonDir != common && gitdir.Is(w.CommonDir):
			return NotOurs, fmt.Sprintf("%s belongs to the repository that this is a copy of, %s", w.Path, w.CommonDir)
		case err != nil:
			return Broken, "its .git file is lost"
		case named != own && gitdir.Is(named):
			return NotOurs, fmt.Sprintf("%s belongs to another git dir, %s", w.Path, named)
		case w.CommonDir != common:
			return Broken, fmt.Sprintf("it was made when the repository was at %s", w.CommonDir)
		case own == "":
			return Broken, "git no longer lists it"
		}
		return Broken, "git's pointers to it disagree"
	}
	root := filepath.Dir(w.Path)
	switch {
	case w.CommonDir != common:
		return OutOfSight, fmt.Sprintf("%s is not there, and it was made when the repository was at %s", w.Path, w.CommonDir)
	case !disk.Exists(root) || w.RootID != "" && RootID(root) != w.RootID:
		return OutOfSight, fmt.Sprintf("its whole root, %s, is out of sight: deleted, unmounted, or in another container", root)
	case own != "" && FindMoved(root, own) != "":
		return OutOfSight, "it was moved to " + FindMoved(root, own)
	}
	return Missing, "its directory is gone"
}

// FindMoved returns the directory of root whose .git file names gitDir, or "".
func FindMoved(root, gitDir string) string {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		top := filepath.Join(root, entry.Name())
		if named, err := gitdir.Of(top); err == nil && named == gitDir {
			return top
		}
	}
	return ""
}

// RootID returns the token that was left in a root when it was made, or "".
func RootID(root string) string {
	return gitdir.Line(filepath.Join(root, StoreDir), "id")
}

// Relocate returns where a recorded path is now, after the repository may have moved from oldCommon to
// common. It reports false if this repository is a copy, and the path belongs to the original.
func Relocate(path, oldCommon, common string) (string, bool) {
	if oldCommon == common {
		return path, true
	}
	if disk.SamePath(oldCommon, common) {
		return disk.Canonical(path), true
	}
	if relative, err := filepath.Rel(oldCommon, path); err == nil {
		if moved := filepath.Join(common, relative); moved != path && disk.Exists(moved) {
			return moved, true
		}
	}
	return path, !gitdir.Is(oldCommon)
}
