package capture

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Index is all that a checkout's index adds to its HEAD.
type Index struct {
	// Entries turn an index of HEAD into this one.
	Entries []gitcmd.StagedEntry
	// Intended are the paths of git add -N.
	Intended []string
	Marks
}

// ReadIndex reads the checkout's index. It takes no lock.
func (c Checkout) ReadIndex(ctx context.Context) (Index, error) {
	entries, intended, changesErr := c.IndexChanges(ctx, c.Head.Commit)
	marks, marksErr := c.Marks(ctx)
	return Index{Entries: entries, Intended: intended, Marks: marks}, errors.Join(changesErr, marksErr)
}

// WithoutConflicts leaves out the entries of the paths that are in conflict.
func (i Index) WithoutConflicts() Index {
	inConflict := map[string]bool{}
	for _, entry := range i.Entries {
		if entry.Stage != 0 {
			inConflict[entry.Path] = true
		}
	}
	i.Entries = slices.DeleteFunc(slices.Clone(i.Entries), func(entry gitcmd.StagedEntry) bool {
		return inConflict[entry.Path]
	})
	return i
}

// AddTo puts the entries, the paths of git add -N and the marks into the index that g uses.
// The files must be in place. It passes over a path of git add -N that has no file, and a mark that has no entry.
func (i Index) AddTo(ctx context.Context, g gitcmd.Git) error {
	if err := g.SetStagedEntries(ctx, i.Entries); err != nil {
		return err
	}
	intended := slices.DeleteFunc(slices.Clone(i.Intended), func(path string) bool {
		info, err := os.Lstat(filepath.Join(g.WorkTree, path))
		return err != nil || info.IsDir() || disk.Obstructed(g.WorkTree, path)
	})
	if err := g.AddIntended(ctx, intended); err != nil {
		return err
	}
	marked := slices.Concat(i.AssumeUnchanged, i.SkipWorktree)
	tracked, err := g.Tracked(ctx, marked)
	if err != nil {
		return err
	}
	gone := lists.Except(marked, tracked)
	return g.SetMarks(ctx, lists.Except(i.AssumeUnchanged, gone), lists.Except(i.SkipWorktree, gone), true)
}
