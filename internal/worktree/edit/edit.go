// Package edit is the one way to change the files of a checkout that someone may be using.
// merge, sync, rewind and the result of a remote task all go through it.
//
// An edit holds the worktree's lock, and refuses while anyone else is at work there. Before
// it writes, it looks for what is in the way, takes a checkpoint and writes a journal, so that
// the next command can finish or undo it. Afterwards it runs prepare if an input has changed.
// An idle agent is not at work. Its next turn is told which files have changed.
package edit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// Command is what changes the checkout. Its value is the word that messages use.
type Command string

// The commands that edit.
const (
	Merge  Command = "merge"
	Sync   Command = "sync"
	Rewind Command = "rewind"
	// Result writes what the other side of a remote task has sent.
	Result Command = "remote result"
)

var checkpointReasons = map[Command]checkpoint.Reason{
	Merge:  checkpoint.BeforeMerge,
	Sync:   checkpoint.BeforeSync,
	Rewind: checkpoint.BeforeRewind,
	Result: checkpoint.BeforeResult,
}

// Request says who edits.
type Request struct {
	Command Command
	// Task is the id of a task that the edit is made for, and which therefore is not in its way.
	Task string
}

// Edit is the right to change one checkout. End it with Done, and defer Close.
type Edit struct {
	// Worktree is as it was read under the lock. For a checkout that is not ours, only Path and GitDir are set.
	Worktree workspace.Worktree

	w       *workspace.Workspace
	command Command
	ownTask string
	unlock  func()
	// news is nil unless there is an agent to tell of the changes.
	news *pendingNews
	// unfinished is why an earlier edit could not be recovered. Only a whole rewind may write over that.
	unfinished error
	// undo is the id of the checkpoint that was taken before the first write, if there is one.
	undo string
}

// ErrAtWork is the cause of a refusal because a task or an agent is at work in the worktree.
var ErrAtWork = errors.New("someone is at work")

// atWork adds ErrAtWork to a refusal, and leaves its message as it is.
type atWork struct{ error }

func (e atWork) Unwrap() []error { return []error{e.error, ErrAtWork} }

// Begin starts an edit of one of our worktrees. Take the lock of merge or sync first.
func Begin(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, request Request) (*Edit, error) {
	current, unlock, err := worktree.Lock(ctx, w.Location, wt.Record)
	if err != nil {
		return nil, err
	}
	// This lock comes before the look at the agent, so an agent that wakes is either seen or held back.
	releaseAgent, err := w.Store.Lock(ctx, activity.EditLock(current.ID))
	if err != nil {
		unlock()
		return nil, err
	}
	e := &Edit{Worktree: current, w: w, command: request.Command, ownTask: request.Task}
	e.unlock = func() {
		releaseAgent()
		unlock()
	}
	if err := e.checkFree(ctx); err != nil {
		e.Close()
		return nil, err
	}
	e.news = e.beginNews()
	return e, nil
}

// BeginAt starts an edit of any checkout. One that is not ours, such as the user's own,
// has no lock, no checkpoints and no prepare.
func BeginAt(ctx context.Context, w *workspace.Workspace, checkout gitcmd.Git, request Request) (*Edit, error) {
	wt, err := worktreeAt(w.Location, checkout)
	if err != nil {
		return nil, err
	}
	if !wt.Foreign {
		return Begin(ctx, w, wt, request)
	}
	if err := gitdir.AwaitIndex(wt.GitDir, wt.Path); err != nil {
		return nil, err
	}
	return &Edit{Worktree: wt, w: w, command: request.Command, unlock: func() {}}, nil
}

// CheckNobodyAt gives the refusal that BeginAt would give because someone is at work. It takes no lock.
func CheckNobodyAt(ctx context.Context, loc *workspace.Location, checkout gitcmd.Git) error {
	wt, err := worktreeAt(loc, checkout)
	if err != nil || wt.Foreign {
		return err
	}
	return worktree.CheckNotAtWork(ctx, loc, wt)
}

// worktreeAt returns the worktree of ours that a checkout is, or else one that is marked as foreign.
func worktreeAt(loc *workspace.Location, checkout gitcmd.Git) (workspace.Worktree, error) {
	if id := gitdir.Line(checkout.GitDir, store.MarkFile); id != "" {
		record, err := loc.ByID(filepath.Base(checkout.WorkTree), id)
		if err != nil {
			return workspace.Worktree{}, err
		}
		if record != nil {
			return loc.Check(record), nil
		}
	}
	return workspace.Worktree{
		Record: &store.Record{Path: checkout.WorkTree}, OnDisk: store.OnDisk{GitDir: checkout.GitDir}, Foreign: true,
	}, nil
}

func (e *Edit) checkFree(ctx context.Context) error {
	wt, loc := e.Worktree, e.w.Location
	if _, err := capture.Open(ctx, loc, wt); err != nil {
		return err
	}
	if err := e.checkNotAtWork(ctx); err != nil {
		return err
	}
	e.unfinished = recoverJournal(ctx, loc, wt.Key())
	if e.unfinished != nil && e.command != Rewind {
		return e.unfinished
	}
	return gitdir.AwaitIndex(wt.GitDir, wt.Path)
}

// saveBefore takes the checkpoint that can undo the edit. It notes the files to come for the agent,
// and whether they outdate prepare.
func (e *Edit) saveBefore(ctx context.Context, incoming []gitcmd.Difference) error {
	if e.Worktree.Foreign {
		return nil
	}
	if e.w.Settings.Checkpoint.Auto {
		before, err := checkpoint.Take(ctx, e.w, e.Worktree, checkpoint.Options{Reason: checkpointReasons[e.command]})
		if err != nil {
			return fmt.Errorf("no checkpoint of %s could be taken: %w", e.Worktree.Name, err)
		}
		e.undo = before.ID()
	}
	if err := e.expect(gitcmd.Paths(incoming)); err != nil {
		return err
	}
	// An input may lie inside a submodule.
	hasSubmodule := slices.ContainsFunc(incoming, gitcmd.Difference.IsSubmodule)
	if hasSubmodule || provision.DependsOn(e.w, e.Worktree.Prepared, provision.ChangesOf(incoming)) {
		return e.outdatePrepare()
	}
	return nil
}

// outdatePrepare records that an input of prepare is about to change, so that a kill cannot hide it.
func (e *Edit) outdatePrepare() error {
	wt := e.Worktree
	if len(e.w.Settings.Withheld.Prepare) > 0 {
		e.w.WarnUnapproved()
	}
	if wt.Prepared != nil {
		wt.Prepared.Outdated = true
		return e.w.Save(wt.Record)
	}
	hasHook := len(e.w.Settings.Hooks.Prepare) > 0
	if hasHook && wt.Setup == store.SetupSkipped && !wt.Untrusted && e.command != Result {
		e.w.Note("%s has had no setup, so prepare does not run for what has changed; "+
			"'git agent-wt add %[1]s --setup' runs it", wt.Name)
	}
	return nil
}

// Close releases the worktree. It may be called again, and after Done.
func (e *Edit) Close() {
	e.finishNews()
	e.unlock()
}

// Done ends the edit, and runs prepare if the worktree's install is out of date.
// After a remote result it only says so, because prepare would run the host's code here.
func (e *Edit) Done(ctx context.Context) error {
	e.Close()
	wt := e.Worktree
	isSetUp := wt.Prepared != nil || wt.Setup == store.SetupDone
	if !isSetUp || !worktree.NeedsPrepare(e.w, wt.Record) {
		return nil
	}
	if e.command == Result {
		e.w.Note("what prepare installed in %s is out of date; 'git agent-wt add %[1]s --setup' runs it again", wt.Name)
		return nil
	}
	return worktree.Prepare(ctx, e.w, wt.Record)
}
