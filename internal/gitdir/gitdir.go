// Package gitdir reads and writes the files of a git dir, as gitrepository-layout(5)
// describes them. It serves where git has no command, or where starting git would
// cost more than the answer. No other package names one of these files.
package gitdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/disk"
	"github.com/agent-wt/git-agent-wt/internal/fault"
)

// Line returns the one line that a file holds, or "".
func Line(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimRight(string(data), "\r\n")
}

// Of returns the git dir that top's .git is or names. That may not exist.
func Of(top string) (string, error) {
	return Follow(filepath.Join(top, ".git"))
}

// Follow returns path if it is a directory, or the git dir that the file names.
func Follow(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.IsDir() {
		return disk.Canonical(path), nil
	}
	if info.Mode().IsRegular() {
		if named, ok := strings.CutPrefix(Line(path, ""), "gitdir: "); ok {
			return disk.Canonical(disk.From(filepath.Dir(path), named)), nil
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

// Modules lists the git dirs of the submodules that dir keeps, at any depth.
func Modules(dir string) []string {
	var found []string
	var search func(at string)
	search = func(at string) {
		entries, _ := os.ReadDir(at)
		for _, entry := range entries {
			if child := filepath.Join(at, entry.Name()); entry.IsDir() && Is(child) {
				found = append(found, child)
				search(filepath.Join(child, "modules"))
			} else if entry.IsDir() {
				search(child) // a submodule's name may have slashes
			}
		}
	}
	search(filepath.Join(dir, "modules"))
	return found
}

// Objects is a repository's object directory.
func Objects(common string) string { return filepath.Join(common, "objects") }

// LFSObjects is where git-lfs keeps a repository's large files.
func LFSObjects(common string) string {
	return filepath.Join(common, "lfs", "objects")
}

// InitMinimal makes the least that git accepts as a repository.
func InitMinimal(dir string) error {
	return errors.Join(os.MkdirAll(Objects(dir), 0o777),
		os.MkdirAll(filepath.Join(dir, "refs"), 0o777),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o666))
}

// InitWithAttributes makes a minimal repository with an object format and an info/attributes.
func InitWithAttributes(dir string, idLength int, attributes []byte) error {
	config := "[core]\nrepositoryformatversion = 1\n"
	if idLength == 2*sha256.Size {
		config += "[extensions]\nobjectformat = sha256\n"
	}
	return errors.Join(InitMinimal(dir),
		os.Mkdir(filepath.Join(dir, "info"), 0o777),
		os.WriteFile(ConfigFile(dir), []byte(config), 0o666),
		os.WriteFile(InfoAttributes(dir), attributes, 0o666))
}

// InitObjects makes an object directory in dir, through which git also sees the repository's objects.
func InitObjects(dir, common string) error {
	info := filepath.Join(Objects(dir), "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "alternates"), []byte(Objects(common)+"\n"), 0o600)
}

// InfoAttributes is the file of attributes that are not committed.
func InfoAttributes(common string) string {
	return filepath.Join(common, "info", "attributes")
}

// ConfigFile is the configuration that all of a repository's worktrees share.
func ConfigFile(common string) string {
	return filepath.Join(common, "config")
}

// WorktreeConfigFile is the configuration of one worktree alone.
func WorktreeConfigFile(dir string) string {
	return filepath.Join(dir, "config.worktree")
}

// SparsePatterns is the file that limits a sparse checkout.
func SparsePatterns(dir string) string {
	return filepath.Join(dir, "info", "sparse-checkout")
}

// Hooks is where hooks are unless core.hooksPath is set.
func Hooks(common string) string { return filepath.Join(common, "hooks") }

// HasCryptKeys reports whether git-crypt is unlocked for a git dir.
func HasCryptKeys(dir string) bool {
	return disk.Exists(filepath.Join(dir, "git-crypt"))
}

// LinkCryptKeys unlocks a linked worktree: git-crypt looks for its keys in each git dir.
func LinkCryptKeys(dir string) error {
	return os.Symlink(filepath.Join("..", "..", "git-crypt"), filepath.Join(dir, "git-crypt"))
}

func writeLine(dir, name, line string) error {
	return disk.WriteAtomic(filepath.Join(dir, name), []byte(line+"\n"))
}

// ModuleName is the name of a submodule that Modules found in dir.
func ModuleName(dir, module string) string {
	return strings.TrimPrefix(module, filepath.Join(dir, "modules")+string(filepath.Separator))
}

// RefsAreAsCloned reports whether no branch has been written since git clone packed them, just before it set HEAD.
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

// MoveModules moves the git dirs of a checkout's submodules to another git dir.
func MoveModules(from, to string) error {
	if err := os.Rename(filepath.Join(from, "modules"), filepath.Join(to, "modules")); !disk.Absent(err) {
		return err
	}
	return nil
}

// DropModules deletes them.
func DropModules(dir string) error { return disk.RemoveTree(filepath.Join(dir, "modules")) }

// WriteSparsePatterns replaces that file.
func WriteSparsePatterns(dir, patterns string) error {
	return disk.WriteAtomic(SparsePatterns(dir), []byte(patterns))
}

// WrittenByCommit lists the directories that a commit in a linked worktree writes to. Config and hooks are not among them.
func WrittenByCommit(dir, common string) (dirs []string) {
	for _, name := range []string{"objects", "refs", "logs", "reftable", "lfs"} {
		if shared := filepath.Join(common, name); disk.IsDir(shared) {
			dirs = append(dirs, shared)
		}
	}
	return append(dirs, dir)
}
