package provision

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Prepare runs hooks.prepare in the checkout at top, and returns what the result was made from.
// last describes the previous result, and may be nil. copies are the copied files that the hook may read.
// If the hook fails, the description is marked as outdated, so that the hook runs again.
//
// The hook is told nothing that differs between a spare and the worktree that the spare becomes.
func Prepare(
	ctx context.Context, w *workspace.Workspace, top string, last *store.Prepared, copies []store.Copy, output io.Writer,
) (*store.Prepared, error) {
	var before store.Prepared
	if last != nil {
		before = *last
	}
	watch := newObserver(ctx, w, top, copies)
	if err := runShielded(ctx, w, top, watch, output); err != nil {
		before.Outdated = true
		return &before, err
	}
	return &store.Prepared{
		Commands: w.Settings.Hooks.Prepare, Copies: slices.Clone(copies), Link: before.Link, Observed: watch.result(ctx, before.Observed),
	}, nil
}

// runShielded runs the hook so that an installer's usual writes stay in the tree.
// A spare or the check's checkout is shielded more strictly than a worktree, since nobody watches what happens there.
func runShielded(ctx context.Context, w *workspace.Workspace, top string, watch *observer, output io.Writer) (err error) {
	gitDir, _ := gitdir.Of(top) // a tree that hooks.create made may have none
	cleanup := context.WithoutCancel(ctx)

	links, err := detachLinks(ctx, w, top, watch.isHelper, output)
	defer func() { err = alsoFailed(err, links.reattach()) }()
	if err != nil {
		return err
	}
	if watch.isHelper {
		private := privateRepo{w: w, top: top, gitDir: gitDir}
		defer func() { err = alsoFailed(err, private.leave(cleanup)) }()
		err = private.enter(ctx)
	} else {
		// Some hook managers refuse to install while core.hooksPath is set.
		defer func() { err = alsoFailed(err, UseHooks(cleanup, w, top, gitDir)) }()
		err = stopUsingHooks(ctx, w, gitDir)
	}
	if err != nil {
		return err
	}
	return watch.during(func() error {
		return hooks.Run(ctx, hooks.RunOptions{
			Hook: "prepare", Commands: w.Settings.Hooks.Prepare, Dir: top, Facts: hooks.Facts{Main: w.RepoDir()},
			Environ: HelperEnviron(w, top), Stdout: output, Stderr: output,
		})
	})
}

// alsoFailed adds the error of a cleanup. Without one, it leaves the first error as it is.
func alsoFailed(first, cleanup error) error {
	if cleanup == nil {
		return first
	}
	return errors.Join(first, cleanup)
}
