package checkout

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Filtered returns the files that a filter wrote. Git alone cannot write them again.
func (s *Snapshot) Filtered(ctx context.Context, repo git.Repo, gitDir, top string) (map[string]bool, error) {
	if len(s.Recipe.Filters) == 0 {
		return nil, nil
	}
	g, err := s.scratch(repo, gitDir, top)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(g.GitDir)
	// Many people have LFS installed, and few repositories use it.
	uncommitted := slices.Concat(s.Recipe.InfoAttributes, s.Recipe.UserAttributes)
	if !bytes.Contains(uncommitted, []byte("filter")) && !g.AttributesMention(ctx, "filter") {
		return nil, nil
	}
	return g.FilteredFiles(ctx)
}

// scratch sets up a temporary repository in which git writes files as it did for the snapshot. It has the
// real repository's objects, and the snapshot's index and recipe. It ignores current settings, and runs no
// filter.
func (s *Snapshot) scratch(repo git.Repo, gitDir, top string) (gitcmd.Git, error) {
	dir := filepath.Join(gitDir, "agent-wt-scratch")
	attributes := filepath.Join(dir, "attributes")
	err := errors.Join(os.RemoveAll(dir),
		gitdir.InitWithAttributes(dir, len(s.Commit), s.Recipe.InfoAttributes),
		os.WriteFile(attributes, s.Recipe.UserAttributes, 0o666),
		os.Link(filepath.Join(gitDir, IndexFile), gitdir.Index(dir)))
	return gitcmd.Checkout(top, dir).WithOnlySettings(repo.CommonDir, attributes, s.Recipe.Conversions), err
}

// Rebuild writes the snapshot's files into an empty top, with the settings that the snapshot was taken with.
// It then updates the stored snapshot to describe the new files.
func (s *Snapshot) Rebuild(ctx context.Context, repo git.Repo, gitDir, top string) error {
	c, err := s.scratch(repo, gitDir, top)
	if err != nil {
		return err
	}
	defer os.RemoveAll(c.GitDir)
	if err := c.Writer(nil).CheckOutMissing(ctx); err != nil {
		return err
	}
	if s.Recipe.Umask != disk.Umask() {
		if err := applyUmask(top, s.Recipe.Umask); err != nil {
			return err
		}
	}
	if err := errors.Join(os.Chmod(top, s.TopMode), os.Rename(gitdir.Index(c.GitDir), filepath.Join(gitDir, IndexFile))); err != nil {
		return err
	}
	return record(gitDir, top, s.Commit, &s.Recipe)
}

func applyUmask(top string, umask fs.FileMode) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o666)
		if info.Mode()&0o100 != 0 {
			mode = 0o777
		}
		return os.Chmod(path, mode&^umask|info.Mode()&fs.ModeSetgid)
	})
}
