package worktree

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// RemoveOptions are what a removal may do.
type RemoveOptions struct {
	verdict.Policy
	// Stop ends the tasks and processes inside first.
	Stop bool
	// StopIdle ends an idle agent and what it has started. Every other user still keeps the worktree.
	StopIdle bool
	DryRun   bool
	// CallerMoves is whether a caller that stands inside is about to leave.
	CallerMoves bool
}

// removeLocked is the only way out for a worktree. The caller holds the name's lock.
func removeLocked(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options RemoveOptions) (Removed, error) {
	if wt.Presence == store.NotOurs {
		return Removed{}, notOurs(wt)
	}
	// The work is judged first, so that nothing is stopped for a removal that will be refused.
	hook := preRemove(ctx, w, wt)
	policy := options.Policy
	policy.EndsTasks = options.Stop
	policy.EndsProcesses = options.Stop || len(hook) > 0 && !options.DryRun
	var idle *idleAgent
	if options.StopIdle {
		idle = findIdleAgent(ctx, w.Location, wt)
		policy.Excused = idle.pids()
	}
	facts, err := judge(ctx, w, wt, policy)
	if err != nil || options.DryRun {
		return Removed{Name: wt.Name, Path: wt.Path}, err
	}
	if len(hook) > 0 || options.Stop || idle != nil || wt.HasHolder(store.PostStart) {
		if err := runHookAndStop(ctx, w, wt, hook, options); err != nil {
			return Removed{}, err
		}
		policy = options.Policy
		if idle != nil {
			policy.Excused = stopIdleAgent(ctx, w, wt).pids()
		}
		wt = w.Check(wt.Record)
		policy.OnlyStale = nil // the hook may well have touched files
		if facts, err = judge(ctx, w, wt, policy); err != nil {
			if AwaitsPostCreate(w, wt.Record) {
				w.Warn("pre-remove has run; to work on there, 'git agent-wt add %s' runs post-create again", wt.Name)
			}
			return Removed{}, err
		}
	}
	if wt.Kind == store.KindHook {
		return Removed{Name: wt.Name, Path: wt.Path}, removeByHook(ctx, w, wt)
	}
	naming := SharedHooksNaming(w, wt.Path)
	removed, err := trashWorktree(ctx, w, wt, facts, policy)
	if err == nil && len(naming) > 0 {
		w.Warn("the git hooks of all checkouts (%s) point into %s, and may now fail; %s", phrase.Few(naming), wt.Name, ReinstallHooks)
	}
	if err == nil && facts.CallerInside && !options.CallerMoves {
		w.Note("you are still standing in the removed worktree; go to %s", w.RepoDir())
	}
	removed.NewIgnored = facts.NewIgnored
	return removed, err
}

// preRemove returns the commands of pre-remove, or nil if the hook must not run in this worktree.
func preRemove(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) []string {
	if wt.Presence != store.Present || wt.Untrusted {
		return nil
	}
	if len(w.Settings.Withheld.PreRemove) > 0 {
		w.WarnUnapproved()
	}
	if len(w.Settings.Hooks.PreRemove) > 0 && branch.CheckWorktreeTrusted(ctx, w.Location, wt) != nil {
		return nil
	}
	if len(w.Settings.Hooks.PreRemove) > 0 && mayUseOthersResources(w, wt) {
		w.Note("pre-remove does not run in %s, whose files may name what another worktree uses", wt.Name)
		return nil
	}
	return w.Settings.Hooks.PreRemove
}

// judge returns a *refusal unless the worktree may go.
func judge(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, policy verdict.Policy) (verdict.Facts, error) {
	facts := verdict.Inquiry{Workspace: w, Policy: policy, Thorough: true}.Of(ctx, wt)
	if err := ctx.Err(); err != nil {
		return facts, err
	}
	if outcome := verdict.Judge(facts, policy); !outcome.Removable {
		return facts, &refusal{Kept{wt.Name, wt.Path, outcome.Reasons}, verdict.NextStep(wt.Name, facts, outcome)}
	}
	return facts, nil
}

// Remove removes each worktree that may go. Its error names the worktrees that were kept.
func Remove(ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree, options RemoveOptions) (*Removals, error) {
	result := &Removals{DryRun: options.DryRun, Removed: []Removed{}, Kept: []Kept{}}
	for _, wt := range worktrees {
		options.Leaving = append(slices.Clip(options.Leaving), wt.Name)
	}
	var failures, refusals []error
	done := map[string]bool{}
	for _, wt := range worktrees {
		if done[wt.Name] {
			continue
		}
		done[wt.Name] = true
		removed, err := removeOne(ctx, w, wt, options)
		if refused, ok := errors.AsType[*refusal](err); ok {
			result.Kept = append(result.Kept, refused.Kept)
			refusals = append(refusals, err)
		} else if err != nil {
			reasons := []verdict.Reason{verdict.Because(verdict.Unknown, "%v", err)}
			result.Kept = append(result.Kept, Kept{Name: wt.Name, Path: wt.Path, Reasons: reasons})
			failures = append(failures, err)
		} else {
			result.Removed = append(result.Removed, removed)
		}
	}
	if len(result.Removed) > 0 && !options.DryRun {
		w.RequestHousekeeping()
	}
	return result, errors.Join(append(failures, refusals...)...)
}

func removeOne(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options RemoveOptions) (removed Removed, err error) {
	if err := ctx.Err(); err != nil {
		return removed, err
	}
	if options.DryRun {
		return removeLocked(ctx, w, wt, options)
	}
	wasAskedToStop, err := stopSetup(ctx, w, wt, options)
	if err != nil {
		return removed, err
	}
	if wt.Kind == store.KindGit {
		renameErr := followOwnRename(ctx, w, wt)
		if err := errors.Join(renameErr, retargetOrphans(ctx, w, wt.Line), Restack(ctx, w, wt.Line, store.Landed{}, "")); err != nil {
			w.Warn("%v", err)
		}
	}
	err = withLocked(ctx, w.Location, wt.Record, func(current workspace.Worktree) error {
		holders := slices.Clone(current.Holders)
		removed, err = removeLocked(ctx, w, current, options)
		if err == nil {
			giveUpCutOff(w, holders)
		}
		return err
	})
	// The worktree may be gone already. Taking the lock finishes an interrupted removal and undoes an interrupted
	// creation, and a task that was stopped removes its own worktree.
	if fault.Is(err, fault.NotFound) && (!wt.Settled() || wasAskedToStop) {
		removed, err = Removed{Name: wt.Name, Path: wt.Path}, nil
		if wt.Removal != nil {
			removed.TrashID = phrase.Known(wt.Removal.TrashID)
		}
	}
	return removed, err
}

func runHookAndStop(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, hook []string, options RemoveOptions) error {
	if err := runPreRemove(ctx, w, wt.Record, hook); err != nil {
		if !options.Force || fault.Is(err, fault.Interrupted) {
			return fault.From(err).Try("%s is kept; fix the hook, or skip it with --force", wt.Name)
		}
		w.Warn("%v", err)
	}
	stopTasks(ctx, w, wt, store.PostStart, false)
	if options.Stop {
		stopTasks(ctx, w, wt, store.Agent, true)
	}
	return nil
}
