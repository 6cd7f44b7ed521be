package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Discard moves a tree aside at once, and leaves deleting it to EmptyJunk. The tree must hold nobody's work.
func Discard(root, tree string) error {
	if !disk.Exists(tree) || disk.Move(tree, filepath.Join(root, StoreDir, "junk", NewID())) == nil {
		return nil
	}
	return disk.RemoveTree(tree)
}

// Junk lists the trees that were discarded, and are not deleted yet.
func Junk(root string) (trees []string) {
	junk := filepath.Join(root, StoreDir, "junk")
	entries, _ := os.ReadDir(junk)
	for _, entry := range entries {
		trees = append(trees, filepath.Join(junk, entry.Name()))
	}
	return trees
}

// EmptyJunk deletes what was discarded.
func EmptyJunk(root string) error {
	var problems []error
	for _, tree := range Junk(root) {
		problems = append(problems, Delete(root, tree))
	}
	return errors.Join(problems...)
}

// Undeletable is the directory for files that we may not delete, such as those that a container wrote as another user.
func Undeletable(root string) string { return filepath.Join(root, StoreDir, "undeletable") }

// Delete deletes a tree below a root. If permission is denied, it moves the rest to Undeletable, so that
// later commands do not fail on it again.
func Delete(root, tree string) error {
	err := disk.RemoveTree(tree)
	if errors.Is(err, fs.ErrPermission) && disk.Move(tree, filepath.Join(Undeletable(root), NewID())) == nil {
		return nil
	}
	return err
}
