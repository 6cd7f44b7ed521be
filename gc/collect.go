package gc

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

func newResult(dryRun bool) *Result {
	return &Result{
		DryRun: dryRun, Removed: []Removed{}, Kept: []Kept{}, Pruned: []Pruned{},
		Teardowns: []Teardown{}, Dismissed: []string{},
	}
}

func (r *Result) keep(wt workspace.Worktree, reasons ...verdict.Reason) {
	kept := Kept{Name: wt.Name, Path: wt.Path}
	for _, reason := range reasons {
		kept.Reasons = append(kept.Reasons, Reason{Code: string(reason.Code), Detail: reason.Detail, Paths: reason.Paths})
	}
	r.Kept = append(r.Kept, kept)
}

// choice is a worktree that is to go.
type choice struct {
	workspace.Worktree
	why string
}

// collect removes the stale ones among the candidates, or in a dry run only lists them.
// Each is judged again under its lock. An automatic run does not measure sizes, since nobody reads its result.
func (r *Result) collect(ctx context.Context, w *workspace.Workspace, candidates []workspace.Worktree, rule verdict.Staleness) error {
	chosen := r.choose(ctx, w, candidates, rule)
	policy := verdict.Policy{Unasked: true, OnlyStale: &rule}
	for _, one := range chosen {
		policy.Leaving = append(policy.Leaving, one.Name)
	}
	for _, one := range chosen {
		if ctx.Err() != nil {
			break
		}
		removed := Removed{Name: one.Name, Path: one.Path, Why: one.why}
		if !rule.Automatic {
			removed.Size = disk.Usage(one.Path)
		}
		if !r.DryRun {
			gone, reasons := remove(ctx, w, one.Worktree, policy)
			if len(reasons) > 0 {
				r.keep(one.Worktree, reasons...)
				continue
			}
			removed.Name, removed.Path, removed.TrashID = gone.Name, gone.Path, gone.TrashID
		}
		r.Removed = append(r.Removed, removed)
	}
	return ctx.Err()
}

// findCandidates returns the worktrees that are worth a verdict. For an automatic run, these are only the stale ones.
func (r *Result) findCandidates(ctx context.Context, w *workspace.Workspace, rule verdict.Staleness, withForeign bool) ([]workspace.Worktree, error) {
	ours, unreadable, err := w.All()
	if err != nil {
		return nil, err
	}
	for _, bad := range unreadable {
		r.keep(workspace.Worktree{Record: &store.Record{Name: bad.Key}}, verdict.Because(verdict.Unknown, "%v", bad.Err))
	}
	ephemeral := w.Settings.GC.Ephemeral()
	foreign := slices.DeleteFunc(w.Foreign(ours), func(wt workspace.Worktree) bool {
		return !ephemeral(wt.Name) || workspace.UnreadableRecord(wt, unreadable) != nil
	})
	candidates := slices.DeleteFunc(ours, func(wt workspace.Worktree) bool {
		isChanging := !wt.Settled() && w.Store.Held(store.NameLock(wt.Key()))
		return isChanging || !wt.Ephemeral && !rule.Merged && !rule.Idle && wt.Presence != store.Missing
	})
	if withForeign {
		return append(candidates, foreign...), worktree.InferLines(ctx, w, foreign)
	}
	r.Foreign = len(foreign)
	if !rule.Automatic {
		return candidates, nil
	}
	var stale []workspace.Worktree
	for i, facts := range verdict.QuickFacts(ctx, w.Location, candidates) {
		if isStale, _ := verdict.Stale(facts, rule); isStale {
			stale = append(stale, candidates[i])
		}
	}
	return stale, nil
}

// choose returns the candidates that may go, and records why the others stay. It judges the named worktrees first,
// so that commits which only a departing worktree holds are not counted as safe.
func (r *Result) choose(ctx context.Context, w *workspace.Workspace, candidates []workspace.Worktree, rule verdict.Staleness) (chosen []choice) {
	policy := verdict.Policy{Unasked: true, OnlyStale: &rule}
	var named, others []workspace.Worktree
	for _, wt := range candidates {
		if wt.Presence == store.Missing {
			policy.Leaving = append(policy.Leaving, wt.Name)
		}
		if wt.Ephemeral || wt.Presence == store.Missing {
			others = append(others, wt)
		} else {
			named = append(named, wt)
		}
	}
	for _, group := range [][]workspace.Worktree{named, others} {
		inquiry := verdict.Inquiry{Workspace: w, Policy: policy, Thorough: true}
		for i, facts := range inquiry.Gather(ctx, group) {
			if outcome := verdict.Judge(facts, policy); !outcome.Removable {
				r.keep(group[i], outcome.Reasons...)
				continue
			}
			_, why := verdict.Stale(facts, rule)
			chosen = append(chosen, choice{group[i], why.Detail})
			policy.Leaving = append(policy.Leaving, group[i].Name)
		}
	}
	return chosen
}

func remove(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, policy verdict.Policy) (worktree.Removed, []verdict.Reason) {
	if wt.Foreign {
		if err := worktree.AdoptOne(ctx, w, wt); err != nil {
			return worktree.Removed{}, []verdict.Reason{verdict.Because(verdict.Unknown, "%v", err)}
		}
	}
	removals, err := worktree.Remove(ctx, w, []workspace.Worktree{wt}, worktree.RemoveOptions{Policy: policy})
	if err != nil {
		return worktree.Removed{}, removals.Kept[0].Reasons
	}
	return removals.Removed[0], nil
}
