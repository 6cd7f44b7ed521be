// Package gitdir reads and writes the files of a git dir, as gitrepository-layout(5)
// describes them. It serves where git has no command, or where starting git would
// cost more than the answer. No other package names one of these files.
package gitdir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Line returns the one line that a file holds, or "".
func Line(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimRight(string(data), "\r\n")
}

// Of returns the git dir of the checkout at top. If .git is a file, the git dir that it names may not exist.
func Of(top string) (string, error) {
	return Follow(filepath.Join(top, ".git"))
}

// Follow returns path if it is a directory, or the git dir that the file names.
func Follow(path string) (string, error) {
	dir, err := namedBy(path)
	if err != nil {
		return "", err
	}
	return disk.Canonical(dir), nil
}

// namedBy is Follow without resolving the result.
func namedBy(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.IsDir() {
		return path, nil
	}
	if info.Mode().IsRegular() {
		if named, ok := strings.CutPrefix(Line(path, ""), "gitdir: "); ok {
			return disk.From(filepath.Dir(path), named), nil
		}
	}
	return "", fmt.Errorf("%s names no git dir", path)
}

// Dangling is the error for a checkout whose .git file leads nowhere.
func Dangling(top, dir string) error {
	return fault.New(fault.NoRepository, "%s belongs to the git dir %s, which is not there", top, dir).
		Try("if the repository has moved, run 'git agent-wt doctor --fix' in it")
}

// Is reports whether dir looks like a git dir.
func Is(dir string) bool {
	if !disk.Exists(filepath.Join(dir, "HEAD")) {
		return false
	}
	common := Common(dir)
	return disk.Exists(filepath.Join(common, "objects")) && disk.Exists(filepath.Join(common, "refs"))
}

// Common returns the git dir that dir shares with the other worktrees.
func Common(dir string) string {
	if common := Line(dir, "commondir"); common != "" {
		return disk.Canonical(disk.From(dir, common))
	}
	return dir
}

// Reftable reports whether refs are kept in tables, which only git can read.
func Reftable(common string) bool {
	return disk.Exists(filepath.Join(common, "reftable"))
}

func writeLine(dir, name, line string) error {
	return disk.WriteAtomic(filepath.Join(dir, name), []byte(line+"\n"))
}

// RefsAreAsCloned reports whether no branch has been written since git clone. A clone packs its branches just
// before it sets HEAD, so it has no loose branch, and packed-refs is no newer than HEAD.
func RefsAreAsCloned(dir string) bool {
	loose, err := os.ReadDir(filepath.Join(dir, "refs", "heads"))
	packed := disk.ModTime(filepath.Join(dir, "packed-refs"))
	return (err == nil || disk.Absent(err)) && len(loose) == 0 && !packed.IsZero() && !packed.After(disk.ModTime(filepath.Join(dir, "HEAD")))
}

// HasBrokenPointer reports whether top has a .git file that is not in git's format.
func HasBrokenPointer(top string) bool {
	info, err := os.Stat(filepath.Join(top, ".git"))
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(Line(top, ".git"), "gitdir: ")
}
