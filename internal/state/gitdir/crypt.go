package gitdir

import (
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// HasCryptKeys reports whether git-crypt is unlocked for a git dir.
func HasCryptKeys(dir string) bool {
	return disk.Exists(filepath.Join(dir, "git-crypt"))
}

// LinkCryptKeys unlocks a linked worktree: git-crypt looks for its keys in each git dir.
func LinkCryptKeys(dir string) error {
	return os.Symlink(filepath.Join("..", "..", "git-crypt"), filepath.Join(dir, "git-crypt"))
}
