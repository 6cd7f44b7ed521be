package gitdir

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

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

// ModuleName is the name of a submodule that Modules found in dir.
func ModuleName(dir, module string) string {
	return strings.TrimPrefix(module, filepath.Join(dir, "modules")+string(filepath.Separator))
}

// MoveModules moves the git dirs of a checkout's submodules to another git dir.
func MoveModules(from, to string) error {
	if err := os.Rename(filepath.Join(from, "modules"), filepath.Join(to, "modules")); !disk.Absent(err) {
		return err
	}
	return nil
}

// DropModules deletes the git dirs of the submodules that dir keeps.
func DropModules(dir string) error { return disk.RemoveTree(filepath.Join(dir, "modules")) }

// CopyModules copies the git dirs of a checkout's submodules to a git dir that has none.
func CopyModules(ctx context.Context, from, to string) error {
	if !disk.Exists(filepath.Join(from, "modules")) || disk.Exists(filepath.Join(to, "modules")) {
		return nil
	}
	return disk.Copy(ctx, filepath.Join(from, "modules"), filepath.Join(to, "modules"))
}
