package gitdir

import (
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Objects is a repository's object directory.
func Objects(common string) string { return filepath.Join(common, "objects") }

// LFSObjects is where git-lfs keeps a repository's large files.
func LFSObjects(common string) string {
	return filepath.Join(common, "lfs", "objects")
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

// IsSparse reports whether a checkout has sparse patterns, which means that it is sparse or once was.
func IsSparse(dir string) bool { return disk.Exists(SparsePatterns(dir)) }

// ConeChangedSince reports whether git sparse-checkout may have changed a sparse checkout after the given time.
func ConeChangedSince(dir string, then time.Time) bool {
	return IsSparse(dir) && (disk.ModTime(SparsePatterns(dir)).After(then) || disk.ModTime(WorktreeConfigFile(dir)).After(then))
}

// WriteSparsePatterns replaces the patterns of a sparse checkout.
func WriteSparsePatterns(dir, patterns string) error {
	return disk.WriteAtomic(SparsePatterns(dir), []byte(patterns))
}

// Hooks is where hooks are unless core.hooksPath is set.
func Hooks(common string) string { return filepath.Join(common, "hooks") }

// WrittenByCommit lists the directories that a commit in a linked worktree writes to.
// Config and hooks are not among them, nor are tags and the stash unless the refs are in reftable.
func WrittenByCommit(dir, common string) (dirs []string) {
	for _, name := range []string{"objects", "refs/heads", "logs/refs/heads", "reftable", "lfs"} {
		if shared := filepath.Join(common, name); disk.IsDir(shared) {
			dirs = append(dirs, shared)
		}
	}
	return append(dirs, dir)
}

// MessageFile returns the file in which hooks expect a commit's message, and the source argument that git
// passes to prepare-commit-msg.
func MessageFile(dir string, isMerge bool) (path, source string) {
	if isMerge {
		return filepath.Join(dir, "MERGE_MSG"), "merge"
	}
	return filepath.Join(dir, "COMMIT_EDITMSG"), "message"
}

// HadMonitor reports whether git's fsmonitor daemon has run for a checkout.
func HadMonitor(dir string) bool {
	return dir != "" && disk.Exists(filepath.Join(dir, "fsmonitor--daemon"))
}
