package pool

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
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

// receive makes a spare of a leftover.
func (p Pool) receive(ctx context.Context, left leftover) error {
	return p.makeSpare(ctx, left.Size, func(s *spare) error {
		s.Kept, s.Incomplete = left.Kept, len(left.Filtered) > 0
		if err := disk.Move(left.Tree, s.Tree); err != nil {
			return err
		}
		if err := disk.Copy(ctx, filepath.Join(left.GitDir, checkout.IndexFile), gitdir.Index(p.gitDir(s))); err != nil {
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

// requirements are what a plain spare has to meet to stay in the pool.
type requirements struct {
	Recipe *checkout.Recipe
	MaxAge time.Duration
	// Base, when set, is the commit to move them to.
	Base string
	// Fresh is a time after which a new spare is trusted without comparing its files.
	Fresh time.Time
}

// dropUnfit drops the plain spares that do not meet the requirements, and moves the others to the base.
func (p Pool) dropUnfit(ctx context.Context, required requirements) error {
	room := p.plainCapacity()
	return p.each(ctx, func(s *spare) bool {
		snapshot := checkout.Load(p.gitDir(s))
		if room == 0 || !p.affords(0, 0) || snapshot == nil || !p.usable(s) || !snapshot.Recipe.Equal(required.Recipe) {
			return false
		}
		if s.CreatedAt.Before(required.Fresh) && (time.Since(s.CreatedAt) > required.MaxAge || !p.pristine(s, snapshot)) {
			return false
		}
		if required.Base != "" && required.Base != snapshot.Commit && len(s.Kept) == 0 && p.advance(ctx, s, snapshot, required.Base) != nil {
			return false
		}
		room--
		return true
	})
}

func (p Pool) advance(ctx context.Context, s *spare, snapshot *checkout.Snapshot, base string) error {
	planned, err := p.planPlain(ctx, snapshot.Commit, base)
	if err != nil {
		return err
	}
	if err := checkout.Revoke(p.gitDir(s)); err != nil {
		return err
	}
	if err := p.writer(s).SetCone(ctx, snapshot.Recipe.Sparse, snapshot.Recipe.Inherited); err != nil {
		return err
	}
	if err := planned.write(ctx, p.writer(s)); err != nil {
		return err
	}
	return p.publishUnfiltered(ctx, s, base, &snapshot.Recipe)
}

// refreshIndexes makes the first git status in a large spare quick.
// Git hashes every file that was written in the same second as the index.
// Once that second is over and the files are seen to be unchanged, the index can be given a later time.
func (p Pool) refreshIndexes(ctx context.Context) error {
	spares, _, err := p.spares().All()
	for _, s := range spares {
		snapshot := checkout.Load(p.gitDir(s))
		if snapshot == nil || !snapshot.Large() || snapshot.RacyBytes(p.gitDir(s)) < 4<<20 {
			continue
		}
		time.Sleep(min(time.Until(time.Unix(0, snapshot.IndexTime).Truncate(time.Second).Add(time.Second+20*time.Millisecond)), 2*time.Second))
		err = errors.Join(err, p.Store.With(ctx, lockOf(s), func() error {
			snapshot := checkout.Load(p.gitDir(s))
			if snapshot == nil {
				return nil
			}
			if !p.pristine(s, snapshot) {
				return p.drop(s)
			}
			return errors.Join(disk.Touch(gitdir.Index(p.gitDir(s))), checkout.Take(p.gitDir(s), s.Tree, snapshot.Commit, &snapshot.Recipe))
		}))
	}
	return err
}

// unusedFor reports whether the pool has been idle for maxAge: nobody has run warm, and no spare has been replaced.
func (p Pool) unusedFor(maxAge time.Duration) bool {
	spares, _, _ := p.spares().All()
	return len(spares) > 0 && time.Since(disk.ModTime(store.Open[warmRequest](p.Store, "").File("warm"))) > max(maxAge, time.Minute) &&
		!slices.ContainsFunc(spares, func(s *spare) bool { return time.Since(s.CreatedAt) <= maxAge })
}
