package remote

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

// writeExact archives what commits cannot carry of the files that a task wrote: git
// converts line ends, and knows only two modes.
func (t transfer) writeExact(ctx context.Context, record *task.Record, commits capture.Commits, to io.Writer) error {
	wt, err := record.FindWorktree(t.w.Location)
	if err != nil {
		return err
	}
	status, statusErr := wt.Git().Status(ctx)
	committed, diffErr := t.w.Git().DiffTrees(ctx, record.Worktree.Start, commits.Head)
	root, rootErr := os.OpenRoot(wt.Path)
	if err := errors.Join(statusErr, diffErr, rootErr); err != nil {
		return err
	}
	defer root.Close()
	uncommitted := lists.Set(slices.Concat(status.Modified, status.Untracked))
	archive := tar.NewWriter(to)
	for _, path := range lists.Sorted(status.Modified, status.Untracked, gitcmd.Paths(committed)) {
		info, err := root.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		mode := info.Mode().Perm()
		hasOwnMode := mode != 0o666&^disk.Umask() && mode != 0o777&^disk.Umask()
		if hasOwnMode || uncommitted[path] && !info.ModTime().Before(record.StartedAt) {
			if err := addToArchive(archive, root, path); err != nil {
				return err
			}
		}
	}
	return archive.Close()
}

// applyExact gives files the bytes and modes that they had on the host. It replaces only files that the result has
// just written. A file that went through a filter stays, since the host runs no filters.
func applyExact(ctx context.Context, top string, written edit.Written, file *os.File) error {
	if size, err := file.Seek(0, io.SeekEnd); err != nil || size == 0 {
		return err
	}
	isFile, filesErr := written.PlainFiles(ctx)
	_, seekErr := file.Seek(0, io.SeekStart)
	root, rootErr := os.OpenRoot(top)
	if err := errors.Join(filesErr, seekErr, rootErr); err != nil {
		return err
	}
	defer root.Close()
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !isFile[header.Name] || header.Typeflag != tar.TypeReg || disk.Obstructed(top, header.Name) {
			continue
		}
		if err := replace(root, header, archive); err != nil {
			return err
		}
	}
}

// replace puts an archive's file in the place of an existing one. The umask does not change its mode.
func replace(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.RemoveAll(header.Name); err != nil {
		return err
	}
	if err := place(root, header, content); err != nil {
		return err
	}
	return root.Chmod(header.Name, header.FileInfo().Mode().Perm())
}
