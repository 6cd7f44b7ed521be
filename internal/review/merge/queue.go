package merge

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// queue is what the merges of one command share.
type queue struct {
	w       *workspace.Workspace
	options Options
	temp    *gitcmd.TempObjects
	// assumed has, in a dry run, the commit that each target would be at by now.
	assumed map[string]string
	// parents has, in a dry run, how each branch would have landed.
	parents map[string]plan
}

func newQueue(w *workspace.Workspace, options Options) (*queue, error) {
	temp, err := gitcmd.NewTempObjects(w.Repo)
	return &queue{w: w, options: options, temp: temp, assumed: map[string]string{}, parents: map[string]plan{}}, err
}

// Merges is the result of merge for several worktrees.
type Merges struct {
	Merges []*Merged `json:"merges"`
}

// Queue merges the worktrees in order. One that fails stays as it was, and the rest go on. The first failure gives the error its code.
func Queue(ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree, options Options) (*Merges, error) {
	q, err := newQueue(w, options)
	if err != nil {
		return nil, err
	}
	defer q.temp.Close()
	results := &Merges{Merges: []*Merged{}}
	var failures []error
	failedBranches := map[string]string{}
	for _, wt := range worktrees {
		var merged *Merged
		_ = worktree.AssumeRenames(ctx, w, wt) // its merge reports the same failure
		if parent := failedBranches[wt.Target]; parent != "" {
			err = fault.New(fault.Refused, "%s is stacked on %s, which was not merged", wt.Name, parent).Try("merge %s first", parent)
		} else {
			merged, err = q.merge(ctx, wt)
		}
		if merged == nil {
			merged = newResult(wt, cmp.Or(options.Into, wt.Target), options)
		}
		if merged.Method == nil && wt.Branch != "" {
			failedBranches[wt.Branch] = wt.Name
		}
		merged.Problem = fault.From(err)
		results.Merges = append(results.Merges, merged)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		if err != nil {
			failures = append(failures, merged.Problem.About(wt.Name))
		}
	}
	return results, errors.Join(failures...)
}

// assume ends a dry run, so that the next of the queue is tried on top of this one.
func (m *merging) assume(ctx context.Context) error {
	p := m.planned
	m.result.Method = &p.method
	if m.wt.IsMadeForWorktree() {
		m.queue.parents[m.wt.Branch] = p
	}
	if p.method == FastForward {
		m.queue.assumed[p.into.Name] = p.commit
		return nil
	}
	draft := gitcmd.Draft{Tree: p.tree, Parent: p.into.tip}
	if p.method == MergeCommit {
		draft.Merged = p.commit
	}
	commit, err := m.temp.Commit(ctx, m.Git(), draft)
	if err == nil {
		m.queue.assumed[p.into.Name] = commit
	}
	return err
}

// assumeParent gives a worktree, in a dry run, the target that it would have once its parent had landed.
func (m *merging) assumeParent(ctx context.Context) (err error) {
	parent, hasLanded := m.queue.parents[m.wt.Target]
	if !hasLanded {
		return nil
	}
	if parent.method == Squash || parent.method == Rebase {
		m.assumedBase, err = branch.ForkPoint(ctx, m.Workspace, m.wt.Line, "refs/heads/"+m.wt.Branch)
	}
	// The branch that took it may have landed in turn.
	for range m.queue.parents {
		if landed, hasLanded := m.queue.parents[m.wt.Target]; hasLanded {
			m.wt.Target = landed.into.Name
		}
	}
	return err
}
