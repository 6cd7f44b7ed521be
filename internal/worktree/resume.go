package worktree

import (
	"context"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

func resume(ctx context.Context, loc *workspace.Location, wt workspace.Worktree, options AddOptions, holders []store.Holder) (*Added, error) {
	if options.New {
		return nil, fault.New(fault.Exists, "%s already exists at %s", wt.Name, wt.Path).Try("choose another name, or leave out --new to resume it")
	}
	if err := wt.Usable(); err != nil {
		return nil, err
	}
	if flag, has := disagreement(ctx, loc, wt.Record, options); flag != "" {
		return nil, fault.New(fault.Usage, "%s already exists with %s, which %s would change", wt.Name, has, flag).
			Try("leave out %s to resume it, or choose another name", flag)
	}
	if err := hold(loc, wt, holders); err != nil {
		return nil, err
	}
	if options.Fetch && wt.Kind == store.KindGit {
		w, err := loc.Load(ctx)
		if err != nil {
			return nil, err
		}
		if err := branch.NoteIfBehind(ctx, w, wt.Record); err != nil { // resuming needs no network
			w.Warn("%v", err)
		}
	}
	added := &Added{Source: FromExisting, Worktree: wt}
	asked := options.Setup != nil && *options.Setup
	declined := options.Setup != nil && !asked
	unfinished := wt.SetupUnfinished() || wt.Setup == store.SetupUntrusted
	// A pre-remove that failed may only have refused the removal, so post-create runs after it only on request.
	if !declined && (wt.Resources.NeedRemaking() || asked && wt.Resources.State == store.TearingDown) {
		w, err := loc.Load(ctx)
		if err != nil {
			return nil, err
		}
		unfinished = unfinished || w.Settings.HasPostCreate()
	}
	if asked && !unfinished && wt.Setup == store.SetupDone && wt.Kind == store.KindGit {
		return added, prepareAgain(ctx, loc, added)
	}
	if !declined && !unfinished && wt.Prepared != nil && wt.Prepared.Outdated {
		loc.Warn("what prepare installed in %s may be out of date; 'git agent-wt add %[1]s --setup' runs it again", wt.Name)
	}
	if declined || !unfinished && (!asked || wt.Setup != store.SetupSkipped) {
		return added, nil
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	if wt.Phase == store.Ready && wt.Setup == store.SetupUntrusted && w.Settings.Unapproved {
		w.WarnUnapproved()
		return added, nil
	}
	if !asked {
		if err := branch.CheckWorktreeTrusted(ctx, w.Location, wt); err != nil {
			return added, err
		}
	}
	return added, runSetup(ctx, w, added)
}

// disagreement returns the first flag that contradicts an existing worktree, and what it has instead.
func disagreement(ctx context.Context, loc *workspace.Location, record *store.Record, options AddOptions) (flag, has string) {
	switch {
	case options.Branch != "" && options.Branch != record.Branch:
		return "--branch", "the branch " + record.Branch
	case options.PR != 0 && options.PR != record.PR:
		return "--pr", "the base " + record.BaseRef
	case options.Carry:
		return "--carry", "files of its own"
	case options.Ephemeral != nil && *options.Ephemeral != record.Ephemeral:
		return "--[no-]ephemeral", fmt.Sprintf("ephemeral set to %t", record.Ephemeral)
	case len(options.Sparse) > 0 && !slices.Equal(lists.Sorted(options.Sparse), record.Sparse):
		return "--sparse", fmt.Sprintf("the sparse directories %q", record.Sparse)
	case options.Base != "" && options.Base != record.BaseRef && options.Base != record.BaseCommit:
		if commit, _ := loc.CallerGit().ResolveCommit(ctx, options.Base); commit != record.BaseCommit {
			return "--base", "the base " + record.BaseRef
		}
	}
	return "", ""
}
