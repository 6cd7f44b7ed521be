package edit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// This file keeps untracked files from git add -A while a sync is paused. They wait in a directory of the worktree
// that ignores itself, so each move is one rename, and they go wherever the worktree goes.

func asideFiles(top string) string { return filepath.Join(top, capture.AsideDir, "files") }

// setAside moves every untracked file. That includes those which only an uncommitted rule had ignored.
func setAside(ctx context.Context, c capture.Checkout) error {
	for {
		changes, err := c.Uncommitted(ctx)
		files := changes.NewFiles()
		if err != nil || len(files) == 0 {
			return err
		}
		if err := os.MkdirAll(asideFiles(c.WorkTree), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(c.WorkTree, capture.AsideDir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
			return err
		}
		hasMovedRules := false
		for _, file := range files {
			if capture.IsAside(file) {
				continue
			}
			if err := moveFile(filepath.Join(c.WorkTree, file), asideFiles(c.WorkTree), freePath(asideFiles(c.WorkTree), file)); err != nil {
				return err
			}
			hasMovedRules = hasMovedRules || filepath.Base(file) == ".gitignore"
		}
		if !hasMovedRules {
			return nil
		}
	}
}

// bringBack returns the files to their places. Where another file has taken one, both stay.
func bringBack(loc *workspace.Location, top string) error {
	dir := filepath.Join(top, capture.AsideDir)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	err := filepath.WalkDir(asideFiles(top), func(from string, entry fs.DirEntry, err error) error {
		if disk.Absent(err) || err == nil && entry.IsDir() {
			return nil
		}
		file, relErr := filepath.Rel(asideFiles(top), from)
		if err := errors.Join(err, relErr); err != nil {
			return err
		}
		file = filepath.ToSlash(file)
		free := freePath(top, file)
		if free != file {
			if isSameFile(from, filepath.Join(top, file)) {
				return nil
			}
			loc.Warn("another file has taken the place of the untracked %s in %s, which is now %s", file, top, free)
		}
		return moveFile(from, top, free)
	})
	if err != nil {
		return err
	}
	if err := os.RemoveAll(asideFiles(top)); err != nil { // first, so that no copy outlasts the rule that ignores it
		return err
	}
	return os.RemoveAll(dir)
}

// freePath returns file, or a name like it if that is taken below top.
func freePath(top, file string) string {
	if disk.Obstructed(top, file) {
		file = filepath.Base(file) + "~held"
	}
	for disk.Exists(filepath.Join(top, file)) {
		file += "~held"
	}
	return file
}

func moveFile(from, top, file string) error {
	to := filepath.Join(top, file)
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func isSameFile(a, b string) bool {
	first, firstErr := disk.Digest(a)
	second, secondErr := disk.Digest(b)
	return firstErr == nil && secondErr == nil && first == second
}
