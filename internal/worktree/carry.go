package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// carry copies the caller's uncommitted changes, staged as they were. It only reads the caller's checkout.
func carry(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	to := wt.Git()
	head, err := w.HeadIn(ctx, w.Repo.GitDir)
	if err != nil {
		return err
	}
	from := capture.Checkout{Git: w.CallerGit().ReadOnly(), Head: head}
	status, err := from.Uncommitted(ctx)
	if err != nil {
		return err
	}
	index, err := from.ReadIndex(ctx)
	if err != nil {
		return err
	}
	hidden, err := from.HiddenEdits(ctx, index.Marks)
	if err != nil {
		return err
	}
	noteCarried(w, wt, from.Dir, append(status.Files(), hidden...))
	var present []string
	for _, path := range lists.Sorted(status.Modified, status.Untracked, hidden) {
		source := filepath.Join(from.Dir, path)
		info, err := os.Lstat(source)
		gone := disk.Absent(err) || disk.Obstructed(from.Dir, path)
		switch {
		case !gone && err != nil:
			return err
		case !gone && info.IsDir() && disk.Exists(filepath.Join(source, ".git")):
			w.Warn("not carried: %s is a repository of its own", path)
			continue
		case !gone && !info.IsDir():
			present = append(present, path)
		}
		if err := disk.RemoveWithEmptyParents(to.Dir, path); err != nil {
			return err
		}
	}
	for _, path := range present {
		database, isCompanion := sqlite.DatabaseOf(filepath.Join(from.Dir, path))
		isCarried := func(path string) bool { return filepath.Join(from.Dir, path) == database }
		if isCompanion && slices.ContainsFunc(present, isCarried) {
			continue // its commits go into the copy of the database
		}
		if err := placeFile(ctx, filepath.Join(from.Dir, path), to.Dir, path); err != nil {
			return err
		}
	}
	// A hidden edit stays hidden, so that git commit -a takes it no more here than there.
	index.AssumeUnchanged = lists.Among(hidden, index.AssumeUnchanged)
	index.SkipWorktree = lists.Among(hidden, index.SkipWorktree)
	return index.WithoutConflicts().AddTo(ctx, to)
}

// noteCarried marks the result of prepare as outdated if one of the files to come from the checkout at source is an input.
func noteCarried(w *workspace.Workspace, wt workspace.Worktree, source string, files []string) {
	removed := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return disk.Exists(filepath.Join(source, file)) })
	if wt.Prepared != nil && provision.DependsOn(w, wt.Prepared, provision.ChangesIn(wt.Path, files, removed)) {
		wt.Prepared.Outdated = true
	}
}

func placeFile(ctx context.Context, source, top, path string) error {
	if disk.Obstructed(top, path) {
		return fault.New(fault.Failed, "cannot carry %s: a link or a file is in its way", path).Try("commit it instead")
	}
	target := filepath.Join(top, path)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if err := disk.CopyLive(ctx, source, target); err != nil {
		return err
	}
	if info, err := os.Lstat(target); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return disk.Touch(target) // newer than any build output that the worktree has
}
