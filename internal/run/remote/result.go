package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/slug"
)

// follow copies the log, and receives the result.
func (c *localSide) follow(ctx context.Context, conn *connection, log io.Writer, stopping <-chan struct{}) error {
	there, err := receive[started](conn.link, kindStarted)
	if err != nil {
		return err
	}
	c.State = task.Running
	c.Problem = nil
	c.Remote.SilentSince = time.Time{}
	c.Remote.Where = fmt.Sprintf("%.255s:%.4096s", conn.Machine, there.Path)
	if err := c.Save(); err != nil {
		return err
	}
	go func() {
		select {
		case <-stopping:
			_ = conn.write(kindStop, nil) // the next connection asks again
		case <-conn.ended:
		}
	}()
	if err := conn.copyStream(log); err != nil {
		return err
	}
	outcome, err := receive[result](conn.link, kindResult)
	if err != nil {
		return err
	}
	if err := outcome.check(); err != nil {
		return err
	}
	if outcome.Snapshot != nil {
		if err := c.applyResult(ctx, conn, *outcome.Snapshot, outcome.Exact); err != nil {
			return err
		}
	} else if wt, err := c.FindWorktree(c.w.Location); err == nil && c.Keep {
		c.setUp(ctx, wt)
	}
	c.warnAbout(outcome)
	c.Remote.Received = &outcome.Ending
	return c.Save()
}

// warnAbout tells the user what has not come back with a result.
func (c *localSide) warnAbout(outcome result) {
	if outcome.Snapshot != nil && *outcome.Snapshot == c.Remote.Sent {
		c.w.Warn("the task moved HEAD and ended where it began; "+
			"what it left on other branches stays in the repository of %s", c.Remote.Where)
	}
	if outcome.Stopped {
		c.w.Warn("the task left processes running on %s, which were ended before its files were sent", c.Host)
	}
	if outcome.Gone {
		c.w.Warn("%s was removed before it could come back; see the trash there", c.Remote.Where)
	}
}

// check refuses a result that cannot be used, and words the host's problem as ours.
func (r *result) check() error {
	ended := slices.Contains([]task.State{task.Succeeded, task.Failed, task.TimedOut, task.Stopped, task.Lost}, r.State)
	if code := phrase.Or(r.ExitCode, 0); !ended || code < 0 || code > 255 || r.ExitCode == nil && r.Problem == nil {
		return violated("a result that no task can have")
	}
	if r.NotTransferable != "" {
		return fmt.Errorf("%w: %.1000s", errNotTransferable, r.NotTransferable)
	}
	if r.Problem != nil {
		r.Problem = fromHost(r.Problem)
	}
	return nil
}

// applyResult writes the host's state into the task's worktree.
func (c *localSide) applyResult(ctx context.Context, conn *connection, snapshot capture.Commits, hasExact bool) error {
	t, err := newTransfer(c.w)
	if err != nil {
		return err
	}
	defer t.temp.Close()
	if err := t.receive(ctx, conn.link, snapshot, maxResult); err != nil {
		return err
	}
	exact, err := os.Create(filepath.Join(t.temp.Dir, "exact"))
	if err != nil {
		return err
	}
	defer exact.Close()
	if hasExact {
		err := conn.receiveStream(func(from io.Reader) error {
			_, err := io.Copy(exact, io.LimitReader(from, maxResult))
			return err
		})
		if err != nil {
			return err
		}
	}
	return c.placeResult(ctx, t, snapshot, exact)
}

// placeResult writes the result into the task's worktree, or into a new one if it would overwrite anything there.
func (c *localSide) placeResult(ctx context.Context, t transfer, snapshot capture.Commits, exact *os.File) error {
	wt, err := c.FindWorktree(c.w.Location)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	from := c.Remote.Sent
	if err != nil || wt.Usable() != nil || !c.canTakeResult(ctx, t, wt, snapshot) {
		from = capture.Clean(from.Head)
		if wt, err = c.moveToNewWorktree(ctx); err != nil {
			return err
		}
	}
	// Setup comes first, so that its hooks run none of the host's code.
	c.setUp(ctx, wt)
	e, err := t.write(ctx, wt, c.ID, from, snapshot, exact)
	if e == nil && ctx.Err() == nil { // setup, or someone else meanwhile, has put something in the way
		if wt, err = c.moveToNewWorktree(ctx); err != nil {
			return err
		}
		e, err = t.write(ctx, wt, c.ID, capture.Clean(from.Head), snapshot, exact)
	}
	if err != nil { // another try would only make one more worktree
		return fmt.Errorf("%w: %w", errNotTransferable, err)
	}
	return e.Done(ctx)
}

// canTakeResult reports whether a worktree is as it was sent, and the result would overwrite nothing that was not sent.
func (c *localSide) canTakeResult(
	ctx context.Context, t transfer, wt workspace.Worktree, incoming capture.Commits,
) bool {
	now, err := t.read(ctx, wt)
	if err != nil || now.Head.Branch != c.Worktree.Branch && now.Head.Branch != "" {
		return false
	}
	if operation, err := now.PausedOperation(ctx); err != nil || operation != "" {
		return false
	}
	marks, err := now.Marks(ctx)
	if err != nil {
		return false
	}
	if hidden, err := now.HiddenEdits(ctx, marks); err != nil || len(hidden) > 0 {
		return false
	}
	commits, err := now.Commits(ctx, t.temp, now.changes)
	if err != nil || commits != c.Remote.Sent {
		return false
	}
	differences, err := t.temp.Use(c.w.Git()).DiffTrees(ctx, commits.Files, incoming.Files)
	return err == nil && len(now.IgnoredInTheWay(now.changes, differences)) == 0
}

// moveToNewWorktree gives the task a new worktree at the commit that was sent, without setup.
func (c *localSide) moveToNewWorktree(ctx context.Context) (workspace.Worktree, error) {
	name := c.Worktree.Name
	taken, _ := c.w.Get(name)
	tip, _ := c.w.Git().ResolveCommit(ctx, "refs/heads/"+c.w.Settings.BranchFor(name))
	if taken != nil || tip != "" {
		name = slug.Derive(name[:min(len(name), 50)] + "-" + store.NewID())
		c.w.Warn("%s was changed while the task was away, or has files that the result would overwrite, "+
			"and stays as it is; the result is in %s", c.Worktree.Name, name)
	}
	before := *c.Worktree
	line := before.Line
	line.BaseCommit = c.Remote.Sent.Head
	added, err := c.AddWorktree(ctx, c.w, worktree.AddOptions{
		Name: name, Branch: c.w.Settings.BranchFor(name), Line: &line,
		Sparse: c.Add.Sparse, Ephemeral: c.Add.Ephemeral, New: true, Setup: new(false),
	})
	if err != nil {
		return workspace.Worktree{}, err
	}
	c.Cwd = workspace.SameSubdir(c.Worktree.Path, c.Parent.Subdir)
	releaseErr := worktree.Release(ctx, c.w.Location, &store.Record{ID: before.ID, Name: before.Name}, c.Role, c.ID)
	return added.Worktree, errors.Join(releaseErr, c.Save()) // the task has moved, even if the release has failed
}

// setUp runs the setup that was put off while the task was on the host.
func (c *localSide) setUp(ctx context.Context, wt workspace.Worktree) {
	if c.Worktree.Disposable && wt.Setup == store.SetupSkipped && c.wantsSetup(wt) && c.Add.PR == 0 {
		if _, err := worktree.Add(ctx, c.w.Location, worktree.AddOptions{Name: wt.Name, Setup: new(true)}); err != nil {
			c.w.Warn("%v", err)
		}
	}
}

// confirm lets the host give up its copy.
func (c *localSide) confirm(conn *connection) error {
	if err := send(conn.link, kindConfirm, signal{}); err != nil {
		return err
	}
	answer, err := receive[released](conn.link, kindReleased)
	switch {
	case err != nil:
		return err
	case answer.Kept != "":
		c.w.Warn("the host keeps its copy at %s: %.1000s", c.Remote.Where, answer.Kept)
		return nil
	case len(answer.Ignored) > 0:
		c.w.Warn("ignored files do not come back, and are in the trash of %s: %.1000s", c.Host, phrase.Few(answer.Ignored))
	}
	c.Remote.Where = ""
	return nil
}
