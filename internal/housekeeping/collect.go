package housekeeping

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// CollectOptions say what gc takes.
type CollectOptions struct {
	verdict.Staleness
	DryRun bool
	// Foreign adds other tools' worktrees whose names match the patterns.
	Foreign bool
}

// Collected is a worktree that went, or would go.
type Collected struct {
	worktree.Removed
	Why  string
	Size int64
}

// Collection is what went, or would go, and what stays.
type Collection struct {
	Removed []Collected
	Kept    []worktree.Kept
	// Foreign counts the worktrees that CollectOptions.Foreign would have looked at.
	Foreign int
}

func (c *Collection) keep(wt workspace.Worktree, reasons ...verdict.Reason) {
	c.Kept = append(c.Kept, worktree.Kept{Name: wt.Name, Path: wt.Path, Reasons: reasons})
}

type choice struct {
	workspace.Worktree
	why string
}

// Collect chooses the stale worktrees and, unless it is a dry run, removes them. Each is judged
// again under its lock. An automatic run leaves out sizes, and the worktrees that are not stale.
func Collect(ctx context.Context, w *workspace.Workspace, options CollectOptions) (*Collection, error) {
	result := &Collection{}
	candidates, err := result.findCandidates(ctx, w, options)
	if err != nil {
		return nil, err
	}
	chosen := result.choose(ctx, w, candidates, options.Staleness)
	policy := verdict.Policy{Unasked: true, OnlyStale: &options.Staleness}
	for _, one := range chosen {
		policy.Leaving = append(policy.Leaving, one.Name)
	}
	for _, one := range chosen {
		if ctx.Err() != nil {
			break
		}
		collected := Collected{Removed: worktree.Removed{Name: one.Name, Path: one.Path}, Why: one.why}
		if !options.Automatic {
			collected.Size = disk.Usage(one.Path)
		}
		var reasons []verdict.Reason
		if !options.DryRun {
			collected.Removed, reasons = remove(ctx, w, one.Worktree, policy)
		}
		if len(reasons) > 0 {
			result.keep(one.Worktree, reasons...)
		} else {
			result.Removed = append(result.Removed, collected)
		}
	}
	return result, ctx.Err()
}

func (c *Collection) findCandidates(ctx context.Context, w *workspace.Workspace, options CollectOptions) ([]workspace.Worktree, error) {
	ours, unreadable, err := w.All()
	if err != nil {
		return nil, err
	}
	for _, bad := range unreadable {
		c.keep(workspace.Worktree{Record: &store.Record{Name: bad.Key}}, verdict.Because(verdict.Unknown, "%v", bad.Err))
	}
	ephemeral := w.Settings.GC.Ephemeral()
	foreign := slices.DeleteFunc(w.Foreign(ours), func(wt workspace.Worktree) bool {
		return !ephemeral(wt.Name) || workspace.UnreadableRecord(wt, unreadable) != nil
	})
	candidates := slices.DeleteFunc(ours, func(wt workspace.Worktree) bool {
		isChanging := !wt.Settled() && w.Store.Held(store.NameLock(wt.Key()))
		return isChanging || !wt.Ephemeral && !options.Merged && !options.Idle && wt.Presence != store.Missing
	})
	if options.Foreign {
		return append(candidates, foreign...), worktree.InferLines(ctx, w, foreign)
	}
	c.Foreign = len(foreign)
	if !options.Automatic {
		return candidates, nil
	}
	var stale []workspace.Worktree
	for i, facts := range verdict.QuickFacts(ctx, w.Location, candidates) {
		if isStale, _ := verdict.Stale(facts, options.Staleness); isStale {
			stale = append(stale, candidates[i])
		}
	}
	return stale, nil
}

// choose judges the named worktrees first: one that goes keeps no other's commits safe.
func (c *Collection) choose(ctx context.Context, w *workspace.Workspace, candidates []workspace.Worktree, rule verdict.Staleness) (chosen []choice) {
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
				c.keep(group[i], outcome.Reasons...)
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
