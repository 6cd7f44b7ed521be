// Package sync brings worktrees up to date with their targets, for the command sync.
//
// The new commit, index and files are worked out elsewhere. Writing them is on
// record first, so that the next command can finish or undo it. The stash is never used.
package sync

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Options are the flags of sync.
type Options struct{ Merge, Resolve, Fetch bool }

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
	temp    *gitcmd.TempObjects
	work    capture.Checkout
	changes capture.Changes
	// tip is the target's. ownBase is as branch.OwnBase has it.
	tip, ownBase string
	isTrusted    bool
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
		s := &syncing{Workspace: w, options: options, wt: wt}
		s.result = &Synced{Name: wt.Name, Target: wt.Target, Outcome: Failed, Conflicts: []string{}, Refreshed: []string{}}
		err := s.run(ctx)
		s.result.Problem = fault.From(err)
		results.Syncs = append(results.Syncs, s.result)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		if err != nil && s.result.Outcome != Skipped {
			failures = append(failures, s.result.Problem)
		}
	}
	return results, errors.Join(failures...)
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
	if s.temp, err = gitcmd.NewTempObjects(s.Repo); err != nil {
		return err
	}
	defer s.temp.Close()
	s.temp.Lasting = true // the new index names them
	err = s.Store.With(ctx, store.SyncLock, func() error {
		if err := recoverLocked(ctx, s.Location); err != nil {
			return err
		}
		return s.Store.With(ctx, store.NameLock(s.wt.Key()), func() error { return s.runLocked(ctx) })
	})
	if err != nil || !s.isTrusted || s.wt.Setup != store.SetupDone {
		return err
	}
	return worktree.Prepare(ctx, s.Workspace, s.wt.Record)
}

func (s *syncing) runLocked(ctx context.Context) (err error) {
	if s.wt, err = s.Find(ctx, s.wt.Name); err != nil {
		return err
	}
	if err := worktree.CheckNoOtherTask(ctx, s.Location, s.wt); err != nil {
		s.result.Outcome = Skipped
		return err
	}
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
	if !s.isTrusted {
		return nil
	}
	refreshed, err := worktree.RefreshCopies(ctx, s.Workspace, s.wt)
	if len(refreshed) == 0 {
		return err
	}
	s.result.Refreshed = refreshed
	return errors.Join(err, s.Save(s.wt.Record))
}

// read fails unless the worktree can be synced as it stands.
func (s *syncing) read(ctx context.Context) (err error) {
	if err := gitdir.AwaitIndex(s.wt.GitDir, s.wt.Path); err != nil {
		return err
	}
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
	if s.tip == "" {
		return fault.New(fault.Usage, "%s has no target to catch up with", s.wt.Name).Try("rebase it by hand")
	}
	if err := s.releaseHeldWork(ctx); err != nil {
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
	if s.changes, err = s.work.Uncommitted(ctx); err != nil {
		return err
	}
	from, err := s.work.Commits(ctx, s.temp, s.changes)
	if err != nil {
		return err
	}
	p, err := s.plan(ctx, from)
	stopped, ok := errors.AsType[*worktree.ConflictError](err)
	if ok {
		return s.conflict(ctx, p, stopped.Files)
	}
	if err != nil {
		return err
	}
	incoming, err := s.work.DiffTrees(ctx, from.Files, p.To.Files)
	if err != nil {
		return err
	}
	if err := s.beginChange(ctx, incoming); err != nil {
		return err
	}
	if err := s.write(ctx, p); err != nil {
		return err
	}
	s.result.Outcome, s.result.Head = p.outcome, &p.To.Head
	s.followSubmodules(ctx, incoming)
	return nil
}

// beginChange refuses to write over what no commit holds, and takes a checkpoint.
func (s *syncing) beginChange(ctx context.Context, incoming []gitcmd.Difference) error {
	facts := verdict.Inquiry{Workspace: s.Workspace}.Of(ctx, s.wt)
	if len(facts.Unknown) > 0 {
		return fault.New(fault.Refused, "%s cannot be synced: %s", s.wt.Name, strings.Join(facts.Unknown, "; ")).Try("run 'git agent-wt doctor'")
	}
	repositories := slices.DeleteFunc(slices.Clone(s.changes.Untracked), func(path string) bool { return !strings.HasSuffix(path, "/") })
	unsaved := lists.NewPaths(slices.Concat(facts.Hidden, facts.SubmoduleWork, repositories))
	blocked := s.work.IgnoredInTheWay(s.changes, incoming)
	ignored, beyondCone := lists.NewPaths(s.changes.Ignored), s.writesBeyondCone()
	for _, one := range incoming {
		isReplaced := one.WasSubmodule() && !one.IsSubmodule() && disk.Exists(filepath.Join(s.wt.Path, one.Path, ".git"))
		isBelowLink := beyondCone && ignored.Holds(one.Path) && disk.Obstructed(s.wt.Path, one.Path)
		if unsaved.Meets(one.Path) || isReplaced || isBelowLink {
			blocked = append(blocked, one.Path)
		}
	}
	if len(blocked) > 0 {
		return fault.New(fault.Refused, "syncing %s would write over an ignored file, a hidden edit or a submodule: %s", s.wt.Name, phrase.Few(lists.Sorted(blocked))).
			Try("move it aside, and sync again")
	}
	if err := checkpoint.Auto(ctx, s.Workspace, s.wt, checkpoint.Options{Reason: checkpoint.BeforeSync}); err != nil {
		return err
	}
	s.noteChangedInputs(incoming)
	return s.Save(s.wt.Record)
}

func (s *syncing) noteChangedInputs(incoming []gitcmd.Difference) {
	hasInput := s.Settings.Setup.HasInput(gitcmd.Paths(incoming)...)
	// An input may lie inside a submodule.
	hasSubmodule := slices.ContainsFunc(incoming, gitcmd.Difference.IsSubmodule)
	if !hasInput && !hasSubmodule {
		return
	}
	if len(s.Settings.Withheld.Prepare) > 0 {
		s.WarnUntrusted()
	}
	switch {
	case s.wt.Prepared != nil:
		s.wt.Prepared.Outdated = true
	case s.wt.Setup == store.SetupSkipped && s.isTrusted && len(s.Settings.Hooks.Prepare) > 0:
		s.Note("%s has had no setup, so prepare does not run for what has changed; 'git agent-wt add %[1]s --setup' runs it", s.wt.Name)
	}
}

// followSubmodules moves those that have no work. Left behind, the next git commit -a would take them back.
func (s *syncing) followSubmodules(ctx context.Context, incoming []gitcmd.Difference) {
	for _, one := range incoming {
		top := filepath.Join(s.wt.Path, one.Path)
		own, err := gitdir.Of(top)
		if !one.IsSubmodule() || err != nil {
			continue
		}
		if err := gitcmd.Checkout(top, own).FollowSubmodule(ctx, one.ID, filepath.Join(s.RepoDir(), one.Path)); err != nil {
			s.Warn("the submodule %s of %s is still at its old commit; run 'git submodule update' there", one.Path, s.wt.Name)
		}
	}
}
