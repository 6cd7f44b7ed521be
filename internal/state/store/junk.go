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

// EmptyJunk deletes what was discarded.
func EmptyJunk(root string) error {
	junk := filepath.Join(root, StoreDir, "junk")
	entries, _ := os.ReadDir(junk)
	var problems []error
	for _, entry := range entries {
		problems = append(problems, Delete(root, filepath.Join(junk, entry.Name())))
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
