package edit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// This file keeps untracked files from git add -A while a sync is paused. They wait in a directory of the worktree
// that ignores itself, so each move is one rename, and they go wherever the worktree goes.

func asideFiles(top string) string { return filepath.Join(top, capture.AsideDir, "files") }

// asideLinks holds a hard link to each waiting file, out of the reach of git clean.
func asideLinks(gitDir string) string { return filepath.Join(gitDir, "agent-wt-held") }

// makeAside makes the directory in which the files wait.
func makeAside(top string) error {
	if err := os.MkdirAll(asideFiles(top), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(top, capture.AsideDir, ".gitignore"), []byte("*\n"), 0o600)
}

// linkAside links a waiting file. That cannot work across file systems, where the file only waits in the worktree.
func linkAside(c capture.Checkout, file string) {
	link := filepath.Join(asideLinks(c.GitDir), file)
	if os.MkdirAll(filepath.Dir(link), 0o777) == nil {
		_ = os.Link(filepath.Join(asideFiles(c.WorkTree), file), link)
	}
}

// settleLinks drops the links. If git clean has deleted the waiting files, the links take their place.
func settleLinks(top, gitDir string) error {
	links := asideLinks(gitDir)
	if !disk.Exists(links) || disk.Exists(asideFiles(top)) {
		return os.RemoveAll(links)
	}
	if err := os.MkdirAll(filepath.Join(top, capture.AsideDir), 0o700); err != nil {
		return err
	}
	if err := os.Rename(links, asideFiles(top)); err != nil {
		return err
	}
	return makeAside(top)
}

// setAside moves every untracked file out of the way, including files that only an uncommitted rule had ignored.
// It also moves the files in before, which were untracked when the sync began. The ignore rules at this conflict may
// hide them, but the rules at a later conflict may not.
func setAside(ctx context.Context, c capture.Checkout, before []string) error {
	isGone := func(file string) bool { return !disk.Exists(filepath.Join(c.WorkTree, file)) }
	for {
		changes, err := c.Uncommitted(ctx)
		files := slices.DeleteFunc(lists.Distinct(slices.Concat(changes.NewFiles(), before)...), isGone)
		if err != nil || len(files) == 0 {
			return err
		}
		if err := makeAside(c.WorkTree); err != nil {
			return err
		}
		hasMovedRules := false
		for _, file := range files {
			if capture.IsAside(file) {
				continue
			}
			free := freePath(asideFiles(c.WorkTree), file)
			if err := moveFile(filepath.Join(c.WorkTree, file), asideFiles(c.WorkTree), free); err != nil {
				return err
			}
			linkAside(c, free)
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
			if disk.SameContent(from, filepath.Join(top, file)) {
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
