package adapted

import (
	"context"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func (r *Run) file(path string) string { return filepath.Join(r.Path, path) }

func (r *Run) kept(path string) string { return filepath.Join(r.GitDir, notesDir, "kept", path) }

// write replaces the text of a file that exists. The file keeps its mode, even if that is read-only.
func (r *Run) write(path string, content []byte) error {
	info, err := os.Lstat(r.file(path))
	if err != nil {
		return err
	}
	if err := os.Remove(r.file(path)); err != nil {
		return err
	}
	return os.WriteFile(r.file(path), content, info.Mode().Perm())
}

func (r *Run) isAsKept(path string) bool {
	return disk.SameContent(r.kept(path), r.file(path))
}

// putBack gives a file the user's version again, or sets that aside if something else is in its way.
func (r *Run) putBack(ctx context.Context, path string) error {
	if !isInside(r.Path, path) || disk.IsDir(r.file(path)) {
		return r.setAside(ctx, r.kept(path), path)
	}
	if err := disk.Remove(r.file(path)); err != nil {
		return err
	}
	return copyTo(ctx, r.kept(path), r.file(path), 0o777)
}

// setAside copies a version of path to a new place below AsideDir.
func (r *Run) setAside(ctx context.Context, version, path string) error {
	dir := filepath.Join(AsideDir, store.NewID())
	if err := disk.WriteAtomic(r.file(filepath.Join(dir, ".gitignore")), []byte("*\n")); err != nil {
		return err
	}
	to := filepath.Join(dir, "files", path)
	r.aside = append(r.aside, to)
	return copyTo(ctx, version, r.file(to), 0o700)
}

func copyTo(ctx context.Context, from, to string, dirMode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(to), dirMode); err != nil {
		return err
	}
	return disk.Copy(ctx, from, to)
}

func (r *Run) namesAtTop() (names []string) {
	entries, _ := os.ReadDir(r.Path) // a file without notes is still salvaged
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
