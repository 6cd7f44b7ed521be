package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// StageIn stages the changes in the index that g uses.
func (c Changes) StageIn(ctx context.Context, g gitcmd.Git) (err error) {
	// Git fails if an agent deletes a file that git has seen but not yet read, so a failure is tried again.
	const tries = 4
	files := c.NewFiles()
	if c.isPartial {
		files = c.only
	}
	for range tries {
		err = nil
		if len(c.Modified) > 0 && !c.isPartial {
			err = g.AddTracked(ctx, c.notWork)
		}
		if err == nil && len(files) > 0 {
			err = g.AddFiles(ctx, files)
		}
		if !gitcmd.Failed(err) {
			break
		}
	}
	return err
}

// copyIndex returns a git with a copy of the checkout's index, that writes its objects to temp.
func (c Checkout) copyIndex(ctx context.Context, temp *gitcmd.TempObjects) (gitcmd.Git, error) {
	dir, err := os.MkdirTemp(temp.Dir, "index-")
	if err != nil {
		return gitcmd.Git{}, err
	}
	return temp.Use(c.Git).WithIndex(gitdir.Index(dir)), gitdir.CopyIndex(ctx, c.GitDir, gitdir.Index(dir))
}

// Stage returns a git whose index holds the checkout's files as they are now.
func (c Checkout) Stage(ctx context.Context, temp *gitcmd.TempObjects, changes Changes) (gitcmd.Git, error) {
	g, err := c.copyIndex(ctx, temp)
	if err != nil {
		return g, err
	}
	return g, changes.StageIn(ctx, g)
}

// Draft writes the checkout's files as a tree, for a commit on its HEAD.
func (c Checkout) Draft(ctx context.Context, temp *gitcmd.TempObjects, changes Changes) (gitcmd.Draft, error) {
	g, err := c.Stage(ctx, temp, changes)
	if err != nil {
		return gitcmd.Draft{}, err
	}
	tree, err := g.WriteTree(ctx)
	return gitcmd.Draft{Tree: tree, Parent: c.Head.Commit}, err
}

// Commits is a checkout as three commits, each on the one before or equal to it.
type Commits struct {
	Head   string `json:"head"`
	Staged string `json:"staged"`
	Files  string `json:"files"`
}

// Clean is a checkout of a commit that has no changes.
func Clean(commit string) Commits { return Commits{commit, commit, commit} }

// ErrConflicted means that the index could not be written as a commit.
// The Commits that come with this error still have the files, but nothing staged.
var ErrConflicted = errors.New("its index has conflicts")

// Commits writes the checkout to temp. The same state always gives the same commits.
func (c Checkout) Commits(ctx context.Context, temp *gitcmd.TempObjects, changes Changes) (Commits, error) {
	commits := Clean(c.Head.Commit)
	if c.Head.Commit == "" {
		return commits, fmt.Errorf("%s is on a branch that has no commit", c.WorkTree)
	}
	if changes.Empty() {
		return commits, nil
	}
	commit := func(changes Changes, parent string) (string, error) {
		draft, err := c.Draft(ctx, temp, changes)
		if err != nil {
			return parent, err
		}
		draft.Parent = parent
		id, err := temp.Commit(ctx, c.Git, draft)
		return cmp.Or(id, parent), err
	}
	var stagedErr, err error
	if changes.Staged {
		commits.Staged, stagedErr = commit(Changes{}, commits.Head)
	}
	commits.Files, err = commit(changes, commits.Staged)
	if err == nil && stagedErr != nil {
		err = ErrConflicted
	}
	return commits, err
}

// AsCommit writes a worktree's present files as a commit to temp.
func AsCommit(
	ctx context.Context, loc *workspace.Location, wt workspace.Worktree, temp *gitcmd.TempObjects,
) (string, error) {
	c, err := Open(ctx, loc, wt)
	if err != nil {
		return "", err
	}
	c.Git = temp.Query(c.Git)
	changes, err := c.Uncommitted(ctx)
	if err != nil {
		return "", err
	}
	changes.Staged = false // only the files count
	commits, err := c.Commits(ctx, temp, changes)
	return commits.Files, err
}
