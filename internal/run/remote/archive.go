package remote

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// writeArchive archives the ignored files of the main checkout that a host's send setting names.
func writeArchive(ctx context.Context, w *workspace.Workspace, host string, globs []string, to io.Writer) error {
	var matches []string
	for _, glob := range globs {
		var found []string
		if w.Main != "" {
			found, _ = doublestar.Glob(os.DirFS(w.Main), glob, doublestar.WithNoFollow()) // the settings have been checked
		}
		matches = append(matches, found...)
		if len(found) == 0 {
			w.Warn("hosts.%s.send: %q matches nothing in the main checkout", host, glob)
		}
	}
	if len(matches) == 0 {
		return nil
	}
	main := gitcmd.Checkout(w.Main, w.Repo.CommonDir).ReadOnly()
	ignored, err := main.CheckIgnore(ctx, matches)
	if err != nil {
		return err
	}
	tracked, err := main.Tracked(ctx, ignored)
	if err != nil {
		return err
	}
	ignored = lists.Except(ignored, tracked)
	if others := lists.Except(matches, ignored); len(others) > 0 {
		w.Warn("hosts.%s.send is only for ignored files, and leaves out %s", host, phrase.Few(others))
	}
	root, err := os.OpenRoot(w.Main)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := tar.NewWriter(to)
	for _, match := range ignored {
		if err := addToArchive(archive, root, match); err != nil {
			return err
		}
	}
	return archive.Close()
}

// addToArchive adds a file, a link or a whole directory. It leaves out anything named .git.
func addToArchive(archive *tar.Writer, root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil || info.Name() == ".git" {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm())}
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		entries, err := fs.ReadDir(root.FS(), name)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		for _, entry := range entries {
			if err := addToArchive(archive, root, path.Join(name, entry.Name())); err != nil {
				return err
			}
		}
		return nil
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = root.Readlink(name); err != nil {
			return err
		}
		return archive.WriteHeader(header)
	case 0:
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		header.Size = info.Size()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = io.CopyN(archive, file, header.Size)
		return err
	default:
		return nil // a socket or a pipe means nothing elsewhere
	}
}

// unpackArchive puts the files of writeArchive into a worktree, and overwrites nothing. It adds them to info/exclude,
// since the rule that ignores them at the sender may not have come along.
func unpackArchive(from io.Reader, common, top string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	var placed []string
	for archive := tar.NewReader(from); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(placed, func(dir string) bool { return strings.HasPrefix(header.Name, dir+"/") }) {
			placed = append(placed, header.Name)
			if err := gitdir.Exclude(common, gitdir.Pattern(header.Name)); err != nil {
				return err
			}
			err = root.MkdirAll(path.Dir(header.Name), 0o777)
		}
		if err == nil {
			err = place(root, header, archive)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// place creates one entry of an archive. It fails if the name exists.
func place(root *os.Root, header *tar.Header, content io.Reader) error {
	mode := header.FileInfo().Mode().Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, mode|0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
