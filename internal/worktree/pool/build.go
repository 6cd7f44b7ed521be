package pool

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// leftover is what remains of a removed tree once its residue is gone.
type leftover struct {
	Tree string
	// GitDir holds Snapshot.
	GitDir   string
	Snapshot *checkout.Snapshot
	// Stale are the tracked files that it lacks, and Filtered those that a filter writes.
	Stale    []string
	Filtered map[string]bool
	Size     int64
	Kept     []string
}

// copyIndex gives a git dir the index with which the leftover was checked out.
func (l leftover) copyIndex(ctx context.Context, gitDir string) error {
	return disk.Copy(ctx, filepath.Join(l.GitDir, checkout.IndexFile), gitdir.Index(gitDir))
}

// receive makes a spare of a leftover.
func (p Pool) receive(ctx context.Context, left leftover) error {
	return p.makeSpare(ctx, left.Size, func(s *spare) error {
		s.Kept, s.Incomplete = left.Kept, len(left.Filtered) > 0
		if err := disk.Move(left.Tree, s.Tree); err != nil {
			return err
		}
		if err := left.copyIndex(ctx, p.gitDir(s)); err != nil {
			return err
		}
		stale := slices.DeleteFunc(left.Stale, func(path string) bool { return left.Filtered[path] })
		if err := p.writer(s).CheckOutFiles(ctx, stale); err != nil {
			return err
		}
		return p.publish(s, left.Snapshot.Commit, &left.Snapshot.Recipe)
	})
}

// build checks out a new spare.
func (p Pool) build(ctx context.Context, commit string, recipe *checkout.Recipe, progress io.Writer) error {
	return p.makeSpare(ctx, 0, func(s *spare) error {
		if err := os.MkdirAll(s.Tree, 0o777); err != nil {
			return err
		}
		if err := p.writer(s).SetCone(ctx, recipe.Sparse, recipe.Inherited); err != nil {
			return err
		}
		if err := checkout.Write(ctx, p.writer(s), commit, recipe, p.cloneSources(), progress); err != nil {
			return err
		}
		return p.publishUnfiltered(ctx, s, commit, recipe)
	})
}

func (p Pool) makeSpare(ctx context.Context, size int64, fill func(*spare) error) error {
	s, unlock, err := p.begin(ctx, size)
	if err != nil {
		return err
	}
	defer unlock()
	if err := fill(s); err != nil {
		return errors.Join(err, p.drop(s))
	}
	return nil
}

func (p Pool) publish(s *spare, commit string, recipe *checkout.Recipe) error {
	if s.Incomplete || len(s.Kept) > 0 {
		if err := p.spares().Put(s.ID, s); err != nil {
			return err
		}
	}
	return checkout.Take(p.gitDir(s), s.Tree, commit, recipe)
}

// publishUnfiltered makes a spare ready, without the files that need a filter.
// A filter's output may depend on the worktree, so the claim writes those files.
func (p Pool) publishUnfiltered(ctx context.Context, s *spare, commit string, recipe *checkout.Recipe) error {
	if err := checkout.KeepIndex(p.gitDir(s)); err != nil {
		return err
	}
	filtered, err := (&checkout.Snapshot{Commit: commit, Recipe: *recipe}).Filtered(ctx, p.Repo, p.gitDir(s), s.Tree)
	if err != nil {
		return err
	}
	for path := range filtered {
		s.Incomplete = true
		if err := os.Remove(filepath.Join(s.Tree, path)); err != nil && !disk.Absent(err) {
			return err
		}
	}
	return p.publish(s, commit, recipe)
}

// pristine reports whether a spare is still as it was checked out. It reads the metadata of every file.
func (p Pool) pristine(s *spare, snapshot *checkout.Snapshot) bool {
	difference, err := snapshot.Compare(p.gitDir(s), s.Tree, nil)
	foreign := slices.ContainsFunc(difference.Residue, func(path string) bool { return !slices.Contains(s.Kept, path) })
	return err == nil && !difference.TopChanged && !foreign && (s.Incomplete || len(difference.Stale) == 0)
}
