// Package sync brings worktrees up to date with their targets, for the command sync.
//
// The new commit, index and files are worked out elsewhere. The package edit then
// writes them. The stash is never used.
package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// Options are the flags of sync.
type Options struct {
	Merge, Resolve, Fetch, All bool
	// FailsOnSkip makes a skipped worktree an error, for a caller that has named each one.
	FailsOnSkip bool
	// neverRebases refuses a conflict at which only a rebase could stop.
	neverRebases bool
}

// Outcome is what became of one worktree.
type Outcome string

// The outcomes.
const (
	UpToDate    Outcome = "up-to-date"
	FastForward Outcome = "fast-forward"
	Rebased     Outcome = "rebased"
	Merged      Outcome = "merged"
	Skipped     Outcome = "skipped"
	Conflict    Outcome = "conflict"
	// Paused is a conflict that waits in the worktree.
	Paused Outcome = "paused"
	Failed Outcome = "failed"
)

// Synced is one worktree's result.
type Synced struct {
	Name      string   `json:"name"`
	Target    string   `json:"target"`
	Outcome   Outcome  `json:"outcome"`
	Head      *string  `json:"head"`
	Conflicts []string `json:"conflicts"`
	// Refreshed are the copied files that were copied again.
	Refreshed []string     `json:"refreshed"`
	Problem   *fault.Error `json:"problem"`
}

// Results is the result of sync.
type Results struct {
	Syncs []*Synced `json:"syncs"`
}

// syncing is one worktree's sync under way.
type syncing struct {
	*workspace.Workspace
	options Options
	wt      workspace.Worktree
	result  *Synced
	edit    *edit.Edit
	temp    *gitcmd.TempObjects
	work    capture.Checkout
	changes capture.Changes
	// tip is the target's commit. ownBase, if set, is the commit after which the worktree's own commits begin.
	tip, ownBase string
	// remoteTips are the target's tips on the remotes.
	remoteTips []string
	isTrusted  bool
}

// Sync syncs each worktree, a parent before those that are stacked on it. The first failure gives the error its code.
func Sync(ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree, options Options) (*Results, error) {
	if options.Fetch {
		if err := branch.Fetch(ctx, w, false); err != nil {
			return nil, err
		}
	}
	results := &Results{Syncs: []*Synced{}}
	var failures []error
	for _, wt := range parentsFirst(worktrees) {
		synced, err := One(ctx, w, wt, options)
		results.Syncs = append(results.Syncs, synced)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		if err != nil && (synced.Outcome != Skipped || options.FailsOnSkip) {
			failures = append(failures, synced.Problem)
		}
	}
	return results, errors.Join(failures...)
}

// One syncs one worktree, without fetching. It always returns a result, and an error for a skip too.
func One(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options Options) (*Synced, error) {
	s := &syncing{Workspace: w, options: options, wt: wt}
	s.result = &Synced{Name: wt.Name, Target: wt.Target, Outcome: Failed, Conflicts: []string{}, Refreshed: []string{}}
	err := s.run(ctx)
	if errors.Is(err, edit.ErrAtWork) {
		s.result.Outcome = Skipped
	}
	s.result.Problem = fault.From(err)
	return s.result, err
}

// MergeIn merges the target into a worktree, and leaves a conflict there for its agent to edit and commit.
// The outcome is then Paused, which is no error. If uncommitted work conflicts, nothing changes.
func MergeIn(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (*Synced, error) {
	synced, err := One(ctx, w, wt, Options{Merge: true, Resolve: true, neverRebases: true})
	if synced.Outcome == Paused {
		synced.Problem = nil
		return synced, nil
	}
	return synced, err
}

func parentsFirst(worktrees []workspace.Worktree) []workspace.Worktree {
	targets := map[string]string{}
	for _, wt := range worktrees {
		targets[wt.Branch] = wt.Target
	}
	depth := func(wt workspace.Worktree) (levels int) {
		for at := wt.Target; targets[at] != "" && levels < len(worktrees); at = targets[at] {
			levels++
		}
		return levels
	}
	return slices.SortedStableFunc(slices.Values(worktrees), func(a, b workspace.Worktree) int { return depth(a) - depth(b) })
}

func (s *syncing) run(ctx context.Context) (err error) {
	if s.wt, err = worktree.FollowParent(ctx, s.Workspace, s.wt); err != nil {
		return err
	}
	if s.options.All && !branch.IsMeantForTarget(ctx, s.Workspace, s.wt.Record) {
		s.result.Outcome = Skipped
		return fault.New(fault.Refused, "%s was not made for %s, so it is synced only by name", s.wt.Name, s.wt.Target).
			Try("if it is meant for that branch, run 'git agent-wt sync %s' once", s.wt.Name)
	}
	if s.temp, err = gitcmd.NewTempObjects(s.Repo); err != nil {
		return err
	}
	defer s.temp.Close()
	s.temp.Lasting = true // the new index names them
	err = s.Store.With(ctx, store.SyncLock, func() error { return s.runLocked(ctx) })
	if err != nil || !s.isTrusted {
		return err
	}
	return s.edit.Done(ctx)
}

func (s *syncing) runLocked(ctx context.Context) (err error) {
	s.edit, err = edit.Begin(ctx, s.Workspace, s.wt, edit.Request{Command: edit.Sync})
	if err != nil {
		return err
	}
	defer s.edit.Close()
	s.wt = s.edit.Worktree
	if err := s.read(ctx); err != nil {
		return err
	}
	if err := capture.CheckTargetHoldsNoWork(ctx, s.Git(), s.result.Target, s.tip); err != nil {
		if fault.Is(err, fault.Refused) {
			s.result.Outcome = Skipped
		}
		return err
	}
	isCurrent, err := s.Git().Contains(ctx, s.tip, s.work.Head.Commit)
	if err != nil {
		return err
	}
	s.result.Head = &s.work.Head.Commit
	if isCurrent && s.ownBase == "" {
		s.result.Outcome = UpToDate
	} else if err := s.catchUp(ctx); err != nil {
		return err
	}
	if s.wt.SyncedTo != s.tip {
		s.wt.SyncedTo = s.tip
		if err := s.Save(s.wt.Record); err != nil {
			return err
		}
	}
	if !s.isTrusted {
		return nil
	}
	refreshed, err := worktree.RefreshCopies(ctx, s.Workspace, s.wt)
	if len(refreshed) == 0 {
		return err
	}
	s.result.Refreshed = refreshed
	s.edit.AlsoChanged(refreshed)
	return errors.Join(err, s.Save(s.wt.Record))
}

// read fails unless the worktree can be synced as it stands.
func (s *syncing) read(ctx context.Context) (err error) {
	if s.work, err = capture.Open(ctx, s.Location, s.wt); err != nil {
		return err
	}
	s.work.Git = s.temp.Query(s.work.Git)
	if err := s.work.CheckIdle(ctx, s.wt.Name); err != nil {
		return err
	}
	target, err := branch.FindTarget(ctx, s.Workspace, s.wt.Line)
	if err != nil {
		return err
	}
	if s.work.Head.Branch == target.Name {
		target.Local = ""
	}
	s.result.Target, s.tip = target.Name, target.Newest(ctx, s.Git())
	s.remoteTips = target.Remote
	if s.tip == "" {
		return fault.New(fault.Usage, "%s has no target to catch up with", s.wt.Name).Try("rebase it by hand")
	}
	if err := s.edit.ReleaseHeldWork(ctx, &s.work, s.tip); err != nil {
		return err
	}
	s.isTrusted = branch.CheckTrusted(ctx, s.Workspace, s.wt, s.work.Head.Commit) == nil
	if s.isTrusted { // it has secrets and live hooks, which a stranger's code must not join
		if err := branch.CheckTrusted(ctx, s.Workspace, s.wt, s.tip); err != nil {
			return fmt.Errorf("with %s, %w", target.Name, err)
		}
	}
	s.ownBase, err = branch.OwnBase(ctx, s.Workspace, s.wt.Line, s.work.Head.Commit, target, s.tip)
	return err
}

func (s *syncing) catchUp(ctx context.Context) (err error) {
	incoming, err := s.work.DiffTrees(ctx, s.work.Head.Commit, s.tip)
	if err != nil {
		return err
	}
	from, err := s.readWork(ctx, incoming)
	if err != nil {
		return err
	}
	p, err := s.plan(ctx, from)
	stopped, ok := errors.AsType[*pool.ConflictError](err)
	if ok {
		return s.conflict(ctx, p, stopped.Files)
	}
	if err != nil {
		return err
	}
	step := edit.Step{From: p.From, To: p.To, Reason: "sync " + s.result.Target + ": " + string(p.outcome)}
	if p.To.Head == s.tip {
		step.Reason = "reset: sync with " + s.result.Target
	}
	if _, err := s.edit.Advance(ctx, s.reading(), step); err != nil {
		return err
	}
	s.result.Outcome, s.result.Head = p.outcome, &p.To.Head
	return nil
}

func (s *syncing) reading() edit.Reading {
	return edit.Reading{Checkout: s.work, Changes: s.changes, Temp: s.temp}
}
