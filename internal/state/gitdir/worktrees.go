package gitdir

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Top returns where a linked worktree's git dir says that its checkout is, or "".
func Top(dir string) string {
	pointer := Line(dir, "gitdir")
	if pointer == "" {
		return ""
	}
	return disk.Canonical(filepath.Dir(disk.From(dir, pointer)))
}

// Linked lists the git dirs of a repository's linked worktrees.
func Linked(common string) []string {
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees"))
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, OfWorktree(common, entry.Name()))
		}
	}
	return dirs
}

// LinkedTops lists the directories that git has registered for a repository's linked worktrees.
func LinkedTops(common string) (tops []string) {
	for _, dir := range Linked(common) {
		if top := Top(dir); top != "" {
			tops = append(tops, top)
		}
	}
	return tops
}

// OfWorktree is the git dir of the linked worktree that git knows by that name.
func OfWorktree(common, name string) string {
	return filepath.Join(common, "worktrees", name)
}

// IsWorktreeOf reports whether top is a linked worktree of the repository.
func IsWorktreeOf(common, top string) bool {
	own, err := Of(top)
	return err == nil && own == OfWorktree(common, filepath.Base(own))
}

// PointsTo reports whether top's .git file names the git dir of the linked worktree that git knows by that name.
// common must be canonical.
func PointsTo(top, common, name string) bool {
	own := OfWorktree(common, name)
	named, err := namedBy(filepath.Join(top, ".git"))
	if err != nil {
		return false
	}
	// A list asks this of every worktree. If the file spells out own, only the part below common can hold a link.
	if named == own {
		return !disk.Obstructed(common, "worktrees/"+name+"/")
	}
	return disk.Canonical(named) == own
}

// PointTo makes top's .git file name dir.
func PointTo(top, dir string) error {
	return os.WriteFile(filepath.Join(top, ".git"), []byte("gitdir: "+filepath.ToSlash(dir)+"\n"), 0o666)
}

// PointBack makes a linked worktree's git dir name its checkout.
func PointBack(dir, top string) error {
	return writeLine(dir, "gitdir", filepath.ToSlash(filepath.Join(top, ".git")))
}

// MakePointersRelative rewrites both pointers as worktree.useRelativePaths has them.
func MakePointersRelative(dir, top string) error {
	down, downErr := filepath.Rel(dir, top)
	up, upErr := filepath.Rel(top, dir)
	if downErr != nil || upErr != nil { // on another drive, absolute ones must do
		return nil
	}
	return errors.Join(PointBack(dir, down), writeLine(top, ".git", "gitdir: "+filepath.ToSlash(up)))
}

// RegisteredAt is when git made a linked worktree's git dir.
func RegisteredAt(dir string) time.Time {
	return disk.ModTime(filepath.Join(dir, "commondir"))
}

// ActivityFiles are the files of a git dir that change when someone works in its checkout. The reflog is left
// out, because git gc rewrites the reflog of every worktree.
var ActivityFiles = []string{"HEAD", "index", "COMMIT_EDITMSG"}

// Locked returns whether git worktree lock holds the worktree, and the reason given.
func Locked(dir string) (reason string, locked bool) {
	if !disk.Exists(filepath.Join(dir, "locked")) {
		return "", false
	}
	return Line(dir, "locked"), true
}

// Lock does what git worktree lock does.
func Lock(dir, reason string) error {
	return writeLine(dir, "locked", reason)
}

// Unlock does what git worktree unlock does.
func Unlock(dir string) error {
	return disk.Remove(filepath.Join(dir, "locked"))
}

// RemoveIfEmpty deletes a git dir in which git worktree add was killed before it had written anything.
func RemoveIfEmpty(dir string) {
	if reason, _ := Locked(dir); reason == "" && !disk.Exists(filepath.Join(dir, "gitdir")) {
		_ = Unlock(dir)
		_ = os.Remove(dir) // this fails unless it is empty
	}
}

// RemoveOwnLocks deletes the lock files of one worktree. The caller knows that no git runs there.
func RemoveOwnLocks(dir string) error {
	return errors.Join(disk.Remove(Index(dir)+".lock"),
		disk.Remove(filepath.Join(dir, "HEAD.lock")),
		disk.Remove(filepath.Join(dir, "reftable", "tables.list.lock")))
}

// Prunable lists the git dirs that git worktree prune would delete: they are not locked, and their checkout
// is gone. If several git dirs name one checkout, it lists them all.
func Prunable(common string) (dirs []string) {
	linked := Linked(common)
	named := map[string]int{}
	for _, dir := range linked {
		named[Top(dir)]++
	}
	for _, dir := range linked {
		top := Top(dir)
		_, locked := Locked(dir)
		_, err := os.Lstat(filepath.Join(top, ".git")) // to git, any error means that it is gone
		if !locked && (top == "" || err != nil || named[top] > 1) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// DropState deletes the files of a linked worktree's git dir that can name a commit, except the named files.
// Submodules, keys and settings stay.
func DropState(dir string, except ...string) error {
	keep := slices.Concat(except, []string{"commondir", "gitdir", "locked", "config.worktree", "info", "modules", "lfs", "git-crypt", OwnHooksName})
	if slices.Contains(except, "HEAD") {
		keep = append(keep, "reftable", "refs")
	}
	entries, err := os.ReadDir(dir)
	if disk.Absent(err) {
		return nil
	}
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) && !strings.HasPrefix(entry.Name(), "sharedindex.") {
			err = errors.Join(err, disk.RemoveTree(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
