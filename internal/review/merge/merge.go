// Package merge puts a worktree's work on its target branch.
//
// The finished commit is built away from the user's checkout. The target then
// moves in one fast-forward, which is recorded first, so that it can be recovered.
package merge

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

// Options are the flags of merge.
type Options struct {
	// Into is the branch that takes the work, in place of the worktree's target.
	Into    string
	Message string
	Squash  bool
	// Commit takes uncommitted work along.
	Commit bool
	// Keep leaves the worktree in place.
	Keep bool
	// Stop ends an idle agent, which would otherwise keep the worktree.
	Stop bool
	// Rebase replays the commits on the target.
	Rebase  bool
	NoCheck bool
	DryRun  bool
	// AllowMarkers lands conflict markers that the work has added.
	AllowMarkers bool
	// CallerMoves is whether a caller that stands in the worktree will leave it.
	CallerMoves bool
}

// Method is how the work reached the target.
type Method string

// The methods of a merge.
const (
	UpToDate    Method = "up-to-date"
	FastForward Method = "fast-forward"
	MergeCommit Method = "merge"
	Squash      Method = "squash"
	Rebase      Method = "rebase"
)

// Merged is the result of merge. Method and Commit are nil when it did not merge.
type Merged struct {
	Name   string  `json:"name"`
	Path   string  `json:"path"`
	Target string  `json:"target"`
	Method *Method `json:"method"`
	// Commit is the target's new tip.
	Commit    *string  `json:"commit"`
	Conflicts []string `json:"conflicts"`
	// Removed has the worktree if it went, and Kept if its verdict made it stay.
	Removed []worktree.Removed `json:"removed"`
	Kept    []worktree.Kept    `json:"kept"`
	// Checked is whether hooks.check has passed for Commit.
	Checked bool `json:"checked"`
	// TargetFails is set when the check failed, and also fails on the target without this work.
	TargetFails bool `json:"targetFails"`
	// DryRun leaves Commit nil.
	DryRun bool `json:"dryRun"`
	// Problem is why one of a queue failed.
	Problem *fault.Error `json:"problem"`
}

// merging is one merge under way.
type merging struct {
	*workspace.Workspace
	options Options
	wt      workspace.Worktree
	temp    *gitcmd.TempObjects
	result  *Merged
	queue   *queue
	// planned is the last dry merge.
	planned plan
	// taken is the worktree's commit that lands.
	taken gitdir.Head
	// assumedBase is, in a dry run, where the commits of a parent that would have landed end.
	assumedBase string
	// edited is the edit that has changed the files of the target's checkout, if any has.
	edited *edit.Edit
	// rehearsal is set for a merge that stops before it moves the target.
	rehearsal *Rehearsal
}

// Merge puts a worktree's work on its target, and then removes the worktree if the verdict allows.
func Merge(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options Options) (*Merged, error) {
	q, err := newQueue(w, options)
	if err != nil {
		return nil, err
	}
	defer q.temp.Close()
	return q.merge(ctx, wt)
}

// run holds the merge lock. Whatever can refuse does so before pre-merge, which may take minutes.
func (m *merging) run(ctx context.Context) (err error) {
	if err := m.reread(ctx); err != nil {
		return err
	}
	if err := m.assumeParent(ctx); err != nil {
		return err
	}
	work, err := m.readSource(ctx)
	if err != nil {
		return err
	}
	// Merging runs hooks on the work, git's own among them.
	if err := branch.CheckTrusted(ctx, m.Workspace, m.wt, work.Head.Commit); err != nil {
		return err
	}
	into, err := m.findTarget(ctx, work)
	if err != nil {
		return err
	}
	if err := work.CheckNoHeldWork(ctx, m.wt.Name, into.Tips()...); err != nil {
		return err
	}
	if err := capture.CheckTargetHoldsNoWork(ctx, m.Git(), into.Name, into.Tips()[0]); err != nil {
		return err
	}
	m.result = newResult(m.wt, into.Name, m.options)
	draft, err := work.Commits(ctx, m.temp, work.changes)
	if err != nil {
		return err
	}
	m.taken = work.Head
	m.planned, err = m.dryMerge(ctx, work, into, draft.Files)
	if err != nil || m.planned.method == UpToDate {
		return err
	}
	if m.rehearsal != nil {
		return m.rehearse(ctx, work)
	}
	if m.options.DryRun {
		if err := m.dryRebase(ctx, m.planned); err != nil {
			return err
		}
		return m.assume(ctx)
	}
	if work, err = m.preMerge(ctx, work); err != nil {
		return err
	}
	m.taken.Commit, err = m.commitWork(ctx, work)
	if err == nil {
		err = m.land(ctx, work, m.taken.Commit)
	}
	if m.result.Method == nil {
		return errors.Join(err, m.uncommit(context.WithoutCancel(ctx), work, m.taken.Commit))
	}
	return errors.Join(err, m.recordLanding(context.WithoutCancel(ctx)))
}

// preMerge runs the hook, and returns the work as the hook left it.
func (m *merging) preMerge(ctx context.Context, before source) (source, error) {
	if len(m.Settings.Hooks.PreMerge) == 0 {
		return before, nil
	}
	if err := m.runPreMerge(ctx); err != nil {
		next := remedy.FixOr(ctx, m.Workspace, m.wt, "fix the cause in "+m.wt.Path+", and merge again")
		return before, fault.From(err).Try("%s was not merged; %s", m.wt.Name, next)
	}
	after, err := m.readSource(ctx)
	if err == nil && after.Head != before.Head {
		err = fault.New(fault.Refused, "%s got new commits while pre-merge ran", m.wt.Name).Try("merge again, so that the hook sees them")
	}
	return after, err
}

// conflict is the refusal of a merge that git cannot complete by itself.
func (m *merging) conflict(ctx context.Context, files []string) error {
	m.result.Conflicts = phrase.List(files)
	message := m.wt.Name + " conflicts with " + m.result.Target + " in " + phrase.Count(len(files), "file")
	const shown = 20
	for _, file := range files[:min(len(files), shown)] {
		message += "\n" + phrase.Plain(file)
	}
	if len(files) > shown {
		message += "\nand more, which --json lists"
	}
	next := remedy.Conflict(ctx, m.Workspace, m.wt)
	if m.options.Into != "" { // fix goes by the worktree's own target
		next = remedy.Resolve(m.wt.Name)
	}
	return fault.New(fault.Conflict, "%s", message).Try("%s is as it was; %s", m.wt.Name, next)
}

// done records that the target has the work.
func (m *merging) done(method Method, tip string) { m.result.Method, m.result.Commit = &method, &tip }

// reread reads the worktree and the settings afresh, since the merge that we waited for may have changed either.
func (m *merging) reread(ctx context.Context) error {
	if !m.options.DryRun {
		if err := errors.Join(edit.RecoverFastForward(ctx, m.Location), removeVersion1Checkout(ctx, m.Location)); err != nil {
			return err
		}
		if _, err := worktree.FollowParent(ctx, m.Workspace, m.wt); err != nil {
			return err
		}
	}
	current, err := m.Find(ctx, m.wt.Name)
	if err != nil {
		return err
	}
	if current.ID != m.wt.ID {
		return fault.New(fault.NotFound, "%s was replaced while this merge waited", current.Name).Try("review it, and merge again")
	}
	m.wt = current
	if m.options.DryRun {
		if err := worktree.AssumeRenames(ctx, m.Workspace, m.wt); err != nil {
			return err
		}
	}
	m.Workspace, err = m.Reload(ctx)
	switch {
	case err != nil:
		return err
	case len(m.Settings.Withheld.PreMerge) > 0:
		return workspace.NotApproved("pre-merge")
	case len(m.Settings.Withheld.Check) > 0 && !m.options.NoCheck:
		return workspace.NotApproved("check")
	case current.Untrusted:
		return fault.New(fault.Untrusted, "%s is a pull request that has had no setup, and merging it would run hooks on its code", current.Name).
			Try("once you have read it, run 'git agent-wt add %s --setup' and merge again", current.Name)
	}
	return nil
}

func (q *queue) merge(ctx context.Context, wt workspace.Worktree) (*Merged, error) {
	m := &merging{Workspace: q.w, options: q.options, wt: wt, temp: q.temp, queue: q}
	if q.options.DryRun {
		err := m.run(ctx)
		return m.result, err
	}
	if m.Store.Held(store.MergeLock) && !store.Nested() {
		m.Note("waiting for another merge to finish")
	}
	err := m.Store.With(ctx, store.MergeLock, func() error { return m.run(ctx) })
	if m.edited != nil {
		if err := m.edited.Done(ctx); err != nil { // the work has landed all the same
			m.Warn("%v", err)
		}
	}
	if err != nil || q.options.Keep {
		return m.result, err
	}
	return m.result, m.removeWorktree(ctx)
}

func newResult(wt workspace.Worktree, target string, options Options) *Merged {
	return &Merged{
		Name: wt.Name, Path: wt.Path, Target: target, DryRun: options.DryRun,
		Conflicts: []string{}, Removed: []worktree.Removed{}, Kept: []worktree.Kept{},
	}
}
