// Package merge puts a worktree's work on its target branch.
//
// The finished commit is built away from the user's checkout. The target then
// moves in one fast-forward, which is recorded first, so that it can be recovered.
package merge

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/fault"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
	"github.com/agent-wt/git-agent-wt/internal/store"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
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
}

// Method is how the work reached the target.
type Method string

// The methods of a merge.
const (
	UpToDate    Method = "up-to-date"
	FastForward Method = "fast-forward"
	MergeCommit Method = "merge"
	Squash      Method = "squash"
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
}

// merging is one merge under way.
type merging struct {
	*workspace.Workspace
	options Options
	wt      workspace.Worktree
	temp    *gitcmd.TempObjects
	result  *Merged
}

// Merge puts a worktree's work on its target, and then removes the worktree if the verdict allows.
func Merge(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options Options) (*Merged, error) {
	if w.Store.Held(store.MergeLock) && !store.Nested() {
		w.Note("waiting for another merge to finish")
	}
	m := &merging{Workspace: w, options: options, wt: wt}
	if err := w.Store.With(ctx, store.MergeLock, func() error { return m.run(ctx) }); err != nil || options.Keep {
		return m.result, err
	}
	removals, err := worktree.Remove(ctx, m.Workspace, []workspace.Worktree{m.wt}, worktree.RemoveOptions{})
	m.result.Removed, m.result.Kept = removals.Removed, removals.Kept
	if fault.Is(err, fault.Refused) { // the merge is done, and staying is no failure
		return m.result, nil
	}
	return m.result, err
}

// run holds the merge lock. Whatever can refuse does so before pre-merge, which may take minutes.
func (m *merging) run(ctx context.Context) (err error) {
	if err := m.reread(ctx); err != nil {
		return err
	}
	if m.temp, err = gitcmd.NewTempObjects(m.Repo); err != nil {
		return err
	}
	defer m.temp.Close()
	work, err := m.readSource(ctx)
	if err != nil {
		return err
	}
	into, err := m.findTarget(ctx, work)
	if err != nil {
		return err
	}
	m.result = &Merged{
		Name: m.wt.Name, Path: m.wt.Path, Target: into.Name,
		Conflicts: []string{}, Removed: []worktree.Removed{}, Kept: []worktree.Kept{},
	}
	draft, err := work.Commits(ctx, m.temp, work.changes)
	if err != nil {
		return err
	}
	if plan, err := m.dryMerge(ctx, work, into, draft.Files); err != nil || plan.method == UpToDate {
		return err
	}
	if work, err = m.preMerge(ctx, work); err != nil {
		return err
	}
	commit, err := m.commitWork(ctx, work)
	if err == nil {
		err = m.land(ctx, work, commit)
	}
	if err != nil && m.result.Method == nil {
		return errors.Join(err, m.uncommit(context.WithoutCancel(ctx), work, commit))
	}
	return err
}

// preMerge runs the hook, and returns the work as the hook left it.
func (m *merging) preMerge(ctx context.Context, before source) (source, error) {
	commands := m.Settings.Hooks.PreMerge
	if len(commands) == 0 {
		return before, nil
	}
	if err := m.RunHook(ctx, "pre-merge", commands, m.wt.Record); err != nil {
		return before, fault.From(err).Try("nothing was merged; fix the cause in %s, and merge again", m.wt.Path)
	}
	after, err := m.readSource(ctx)
	if err == nil && after.Head != before.Head {
		err = fault.New(fault.Refused, "%s got new commits while pre-merge ran", m.wt.Name).Try("merge again, so that the hook sees them")
	}
	return after, err
}

// conflict is the refusal of a merge that git cannot complete by itself.
func (m *merging) conflict(files []string) error {
	m.result.Conflicts = phrase.List(files)
	message := m.wt.Name + " conflicts with " + m.result.Target + " in " + phrase.Count(len(files), "file")
	const shown = 20
	for _, file := range files[:min(len(files), shown)] {
		message += "\n" + phrase.Plain(file)
	}
	if len(files) > shown {
		message += "\nand more, which --json lists"
	}
	return fault.New(fault.Conflict, "%s", message).
		Try("nothing was changed; in the worktree, commit, merge %s and resolve the files, then merge again", m.result.Target)
}

// done records that the target has the work.
func (m *merging) done(method Method, tip string) { m.result.Method, m.result.Commit = &method, &tip }

// reread reads the worktree and the settings afresh, since the merge that we waited for may have changed either.
func (m *merging) reread(ctx context.Context) error {
	if err := errors.Join(recoverLocked(ctx, m.Location), removeVersion1Checkout(ctx, m.Location)); err != nil {
		return err
	}
	current, err := m.Find(ctx, m.wt.Name)
	if err != nil {
		return err
	}
	if current.ID != m.wt.ID {
		return fault.New(fault.NotFound, "%s was replaced while this merge waited", current.Name).Try("review it, and merge again")
	}
	m.wt = current
	m.Workspace, err = m.Reload(ctx)
	switch {
	case err != nil:
		return err
	case len(m.Settings.Withheld.PreMerge) > 0:
		return workspace.NotApproved("pre-merge")
	case current.Untrusted:
		return fault.New(fault.Untrusted, "%s is a pull request that has had no setup, and merging it would run hooks on its code", current.Name).
			Try("once you have read it, run 'git agent-wt add %s --setup' and merge again", current.Name)
	}
	return nil
}
