package edit

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// ReleaseHeldWork gives back the work that a Pause has held, also where no journal tells of it, as after a rewind.
// tip is the target's. It moves work.Head along.
func (e *Edit) ReleaseHeldWork(ctx context.Context, work *capture.Checkout, tip string) (err error) {
	c := capture.Checkout{Git: e.Worktree.Git().Shielded().WithoutHooks(), Head: work.Head}
	work.Head.Commit, err = release(ctx, e.w.Location, e.Worktree.Name, c, tip)
	return err
}

// release brings the untracked files back, and makes the held commits uncommitted again, staged as they were.
// It returns the new HEAD. After a kill, it can run again.
func release(ctx context.Context, loc *workspace.Location, name string, c capture.Checkout, tip string) (string, error) {
	head := c.Head.Commit
	if err := settleLinks(c.WorkTree, c.GitDir); err != nil {
		return head, err
	}
	if err := bringBack(loc, c.WorkTree); err != nil {
		return head, err
	}
	held, err := c.HeldWork(ctx, tip)
	if len(held) == 0 {
		return head, err
	}
	if held[head] == "" {
		refusal := c.HeldWorkRefusal(name, held)
		loc.Warn("%s; %s", refusal.Message, refusal.Hint)
		return head, nil
	}
	for held[head] != "" {
		parent, err := c.ResolveCommit(ctx, head+"^")
		if err == nil && held[head] == capture.HeldFiles {
			err = unstage(ctx, c.Git, parent, head)
		}
		if err == nil {
			err = c.MoveRef(ctx, "HEAD", head, parent, "sync: release the uncommitted work")
		}
		if err != nil {
			return head, err
		}
		head = parent
	}
	return head, c.ReapplyCone(ctx)
}

// unstage takes a commit's changes out of the index, but for the paths that have been staged anew since.
func unstage(ctx context.Context, g gitcmd.Git, parent, commit string) error {
	held, diffErr := g.DiffTrees(ctx, commit, parent)
	since, stagedErr := g.Staged(ctx, commit)
	if err := errors.Join(diffErr, stagedErr); err != nil {
		return err
	}
	restaged := lists.NewPaths(gitcmd.Paths(since))
	var entries []gitcmd.Entry
	for _, one := range held {
		if !restaged.Meets(one.Path) {
			entries = append(entries, one.Entry)
		}
	}
	if err := writeBeyondCone(ctx, g, entries); err != nil {
		return err
	}
	return g.SetEntries(ctx, entries)
}

// writeBeyondCone brings back those of the files that the rebase has removed for lying outside a sparse cone.
func writeBeyondCone(ctx context.Context, g gitcmd.Git, files []gitcmd.Entry) error {
	if !gitdir.IsSparse(g.GitDir) {
		return nil
	}
	isWanted := map[string]bool{}
	for _, file := range files {
		isWanted[file.Path] = true
	}
	entries, err := g.IndexEntries(ctx)
	if err != nil {
		return err
	}
	var removed []string
	for _, entry := range entries {
		if entry.SkipWorktree && isWanted[entry.Path] && !disk.Exists(filepath.Join(g.WorkTree, entry.Path)) {
			removed = append(removed, entry.Path)
		}
	}
	return g.WriteSkippedFiles(ctx, removed)
}
