package edit

import (
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Landing moves a branch forward to a commit that holds it.
type Landing struct {
	Branch, From, To string
	// Reason is for the reflog.
	Reason string
}

// NotMovedError means that git has refused a landing, and that the checkout is as it was. Cause may be nil.
type NotMovedError struct{ Cause error }

func (e *NotMovedError) Error() string { return fmt.Sprint("the branch did not move: ", e.Cause) }

// CheckLanding fails if a checkout is busy, or has work of its own where it would get a tree's files.
func CheckLanding(ctx context.Context, c capture.Checkout, tree string) error {
	if err := c.CheckIdle(ctx, c.Head.Branch); err != nil {
		return err
	}
	incoming, err := c.DiffTrees(ctx, c.Head.Commit, tree)
	if err != nil {
		return err
	}
	paths, err := c.InTheWay(ctx, incoming)
	if len(paths) > 0 {
		return fault.New(fault.Refused, "the merge would overwrite local changes in %s: %s", c.WorkTree, phrase.Few(paths)).
			Try("commit them or move them aside, and merge again")
	}
	return err
}

// Land moves the branch that is checked out, with its index and files. It reports whether the branch has the
// new commit. If not, the checkout is as it was. The caller holds the merge lock.
func (e *Edit) Land(ctx context.Context, temp *gitcmd.TempObjects, landing Landing) (moved bool, err error) {
	wt := e.Worktree
	if err := e.saveBeforeCommit(ctx, landing.From, landing.To); err != nil {
		return false, err
	}
	// This comes last, because git would write over a file that is ignored.
	c := capture.Checkout{Git: temp.Query(wt.Git()), Head: gitdir.Head{Branch: landing.Branch, Commit: landing.From}}
	if err := CheckLanding(ctx, c, landing.To); err != nil {
		return false, err
	}
	log, err := e.w.Git().Reflog(ctx, "refs/heads/"+landing.Branch)
	if err != nil {
		return false, err
	}
	step := &fastForward{
		Top: wt.Path, GitDir: wt.GitDir, Branch: landing.Branch, From: landing.From, To: landing.To,
		Reason: landing.Reason, ReflogLength: len(log),
	}
	if err := fastForwards(e.w.Store).Put(fastForwardKey, step); err != nil {
		return false, err
	}
	ctx = context.WithoutCancel(ctx)
	gitErr := step.run(ctx, e.w.Location)
	if gitcmd.StoppedAtEdit(gitErr) { // nothing was written, so every change is the user's
		if err := fastForwards(e.w.Store).Delete(fastForwardKey); err != nil {
			return false, err
		}
		return false, &NotMovedError{gitErr}
	}
	if moved, err = step.finish(ctx, e.w.Location); moved || err != nil {
		return moved, err
	}
	return false, &NotMovedError{gitErr}
}

// Follow brings the index and the files from one commit to another, after a hook has moved the branch there.
func (e *Edit) Follow(ctx context.Context, from, to string) error {
	if err := e.saveBeforeCommit(ctx, from, to); err != nil {
		return err
	}
	return e.Worktree.Git().Shielded().WithoutHooks().Advance(ctx, from, to)
}

func (e *Edit) saveBeforeCommit(ctx context.Context, from, to string) error {
	if e.Worktree.Foreign {
		return nil
	}
	incoming, err := e.w.Git().DiffTrees(ctx, from, to)
	if err != nil {
		return err
	}
	return e.saveBefore(ctx, incoming)
}
