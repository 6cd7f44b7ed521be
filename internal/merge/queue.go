package merge

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/fault"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
)

// queue is what the merges of one command share.
type queue struct {
	w       *workspace.Workspace
	options Options
	temp    *gitcmd.TempObjects
	// assumed has, in a dry run, the commit that each target would be at by now.
	assumed map[string]string
}

func newQueue(w *workspace.Workspace, options Options) (*queue, error) {
	temp, err := gitcmd.NewTempObjects(w.Repo)
	return &queue{w: w, options: options, temp: temp, assumed: map[string]string{}}, err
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
	for _, wt := range worktrees {
		merged, err := q.merge(ctx, wt)
		if merged == nil {
			merged = newResult(wt, cmp.Or(options.Into, wt.Target), options)
		}
		merged.Problem = fault.From(err)
		results.Merges = append(results.Merges, merged)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		if err != nil {
			failures = append(failures, merged.Problem)
		}
	}
	return results, errors.Join(failures...)
}

// assume ends a dry run, so that the next of the queue is tried on top of this one.
func (m *merging) assume(ctx context.Context) error {
	p := m.planned
	m.result.Method = &p.method
	if p.method == FastForward {
		m.queue.assumed[p.into.Name] = p.commit
		return nil
	}
	draft := gitcmd.Draft{Tree: p.tree, Parent: p.into.tip}
	if p.method == MergeCommit {
		draft.Merged = p.commit
	}
	commits, err := m.temp.Commit(ctx, m.Git(), draft)
	if err == nil {
		m.queue.assumed[p.into.Name] = commits[0]
	}
	return err
}
