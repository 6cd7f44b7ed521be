// Package worktree adds, removes, restores, adopts and repairs worktrees.
//
// Each change happens under the name's lock, and writes its phase before its
// first step. Whoever takes that lock next finishes or undoes what it finds.
package worktree

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
	"github.com/agent-wt/git-agent-wt/setup"
)

// Source is where a worktree's files came from.
type Source string

// The sources of a worktree.
const (
	FromSpare    Source = "spare"
	FromCheckout Source = "checkout"
	FromExisting Source = "existing"
	FromTrash    Source = "trash"
	FromHook     Source = "hook"
)

// Added is the result of add and restore.
type Added struct {
	Info
	Source Source           `json:"source"`
	Setup  store.SetupState `json:"setup"`
	// Prepared is when hooks.prepare ran, if this command set the worktree up.
	Prepared *PrepareTime `json:"prepared"`
	// Placed is what setup did just now.
	Placed   *setup.Manifest `json:"placed"`
	Warnings []string        `json:"warnings"`

	Worktree workspace.Worktree `json:"-"`
	// Reservation is the whole result when AddOptions.Reserve has found the name free.
	Reservation *store.Reservation `json:"-"`
	// copiedAhead are the directories that setup copied while it was a spare.
	copiedAhead []string
	// installed are the paths that setup and prepare added while it was a spare.
	installed []string
}

// Add creates a worktree, or resumes it. When only setup failed, it returns
// the worktree along with the error. Resuming reads no settings unless it must.
func Add(ctx context.Context, loc *workspace.Location, options AddOptions) (*Added, error) {
	holders, err := options.check()
	if err != nil {
		return nil, err
	}
	if err := loc.NeedProject(ctx); err != nil {
		return nil, err
	}
	add := addLocked
	if options.Stem != "" {
		add = addFresh
	} else if options.Name, err = nameFor(ctx, loc, &options); err != nil {
		return nil, err
	}
	added, err := add(ctx, loc, options, holders)
	if added == nil && gitcmd.Failed(err) && recoverOthers(ctx, loc) {
		added, err = add(ctx, loc, options, holders)
	}
	if added == nil || added.Reservation != nil {
		return added, err
	}
	if err == nil && added.Placed != nil { // setup has just finished
		loc.RequestPostStart(added.Worktree.Record)
	}
	added.Path, added.Setup = added.Worktree.Path, added.Worktree.Setup
	added.Warnings = loc.Warnings()
	if !options.PathOnly {
		added.Info = QuickInfo(ctx, loc, added.Worktree)
	}
	return added, err
}

func addLocked(ctx context.Context, loc *workspace.Location, options AddOptions, holders []store.Holder) (*Added, error) {
	if !disk.Exists(loc.Store.Dir) { // even a lock leaves a directory, and bad input must change nothing
		if err := checkPlan(ctx, loc, options); err != nil {
			return nil, err
		}
	}
	record, unlock, err := lockName(ctx, loc, options.Name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if record == nil {
		return create(ctx, loc, options, holders)
	}
	wt := loc.Check(record)
	if wt.Presence != store.Missing {
		return resume(ctx, loc, wt, options, holders)
	}
	return recreate(ctx, loc, wt, options, holders)
}

// checkPlan finds the mistakes that can be found without a fetch or a lock.
func checkPlan(ctx context.Context, loc *workspace.Location, options AddOptions) error {
	planner, err := newPlanner(ctx, loc, options)
	if err != nil || len(planner.Settings.Hooks.Create) > 0 || options.Fetch || options.PR > 0 {
		return err
	}
	_, err = planner.Plan(ctx)
	return err
}

// recreate makes a worktree again whose directory was deleted.
func recreate(ctx context.Context, loc *workspace.Location, wt workspace.Worktree, options AddOptions, holders []store.Holder) (*Added, error) {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	w.Note("the directory of %s was deleted, so it is made again", wt.Name)
	// A pull request's branch stays, so that its code is still known to be untrusted.
	policy := verdict.Policy{Allow: verdict.Allow{KeepBranch: wt.PR != 0}}
	if _, err := removeLocked(ctx, w, wt, RemoveOptions{Policy: policy}); err != nil {
		return nil, err
	}
	if options.Branch == "" && !wt.OwnsBranch {
		options.Branch = wt.Branch
	}
	if len(options.Sparse) == 0 {
		options.Sparse = wt.Sparse
	}
	return create(ctx, loc, options, holders)
}
