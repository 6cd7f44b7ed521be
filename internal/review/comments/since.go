package comments

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// comparison works out the diff of a review, in a temporary object directory.
type comparison struct {
	*Review
	temp *gitcmd.TempObjects
	git  gitcmd.Git
	now  capture.Sides
}

// start returns the tree or commit that the diff begins at, and whether that leaves out an earlier review.
// If the earlier review cannot be read any more, all the work is shown.
func (c comparison) start(ctx context.Context, all bool) (from string, isSinceLast bool, err error) {
	last, err := c.folder.seen().Get(seenKey)
	switch {
	case store.IsNewer(err):
		return "", false, err
	case all, last == nil && err == nil:
		return c.now.Base, false, nil
	case err == nil:
		from, err = c.replay(ctx, last.Sides)
	}
	if errors.Is(err, context.Canceled) {
		return "", false, err
	}
	if err != nil {
		c.w.Warn("all the work is shown, because the last review can no longer be read: %v", err)
		return c.now.Base, false, nil
	}
	return from, true, nil
}

// replay returns the files that the worktree would have now if the agent had done nothing since the last review.
// After a sync, those are the reviewed files merged with the new base, so that the target's changes do not show.
func (c comparison) replay(ctx context.Context, last capture.Sides) (string, error) {
	if err := c.folder.loadPack(ctx, c.git, last); err != nil {
		return "", err
	}
	if last.Base == c.now.Base {
		return last.Files, nil
	}
	pair := gitcmd.MergePair{Ours: c.now.Base, Theirs: last.Files}
	merged := c.temp.MergeFrom(ctx, c.git.WithoutMergeDrivers(c.w.GitConfig), last.Base, pair)
	if merged.Err != nil || merged.Clean {
		return merged.Tree, merged.Err
	}
	return c.withoutConflicts(ctx, merged)
}

// withoutConflicts gives each file that conflicts the content that it has in the base. Nobody has reviewed how the
// conflict was resolved, so all of the agent's changes to that file show again.
func (c comparison) withoutConflicts(ctx context.Context, merged gitcmd.MergeResult) (string, error) {
	changes, err := c.git.DiffTrees(ctx, c.now.Base, merged.Tree)
	if err != nil {
		return "", err
	}
	changes = slices.DeleteFunc(changes, func(change gitcmd.Difference) bool {
		_, conflicts := slices.BinarySearch(merged.Conflicts, withoutSide(change.Path))
		return conflicts
	})
	g := c.git.WithIndex(filepath.Join(c.temp.Dir, "reviewed-index"))
	if err := g.ReadTree(ctx, c.now.Base); err != nil {
		return "", err
	}
	if err := g.SetEntries(ctx, gitcmd.Entries(changes)); err != nil {
		return "", err
	}
	return g.WriteTree(ctx)
}

// withoutSide strips the ~COMMIT that a merge adds to a file which is in a directory's way.
func withoutSide(path string) string {
	if at := strings.LastIndexByte(path, '~'); at >= 0 && gitdir.IsID(path[at+1:]) {
		return path[:at]
	}
	return path
}
