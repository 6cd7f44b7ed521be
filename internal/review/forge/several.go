package forge

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Publications is the result of publish for several worktrees.
type Publications struct {
	Published []*Published `json:"published"`
}

// PublishAll publishes the worktrees in order, except that a stacked worktree comes after its parent. A failure
// holds back only the worktrees stacked on the failed one. The first failure gives the error its code.
func PublishAll(
	ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree, options Options,
) (*Publications, error) {
	if options.Head != "" {
		return nil, fault.New(fault.Usage, "--head names the branch of one worktree").Try("publish that worktree by itself")
	}
	f := newFinder(w)
	results := &Publications{Published: []*Published{}}
	var failures []error
	unpushed := map[string]string{}
	for _, wt := range parentsFirst(worktrees) {
		var published *Published
		var err error
		if parent := unpushed[wt.Target]; parent != "" {
			err = fault.New(fault.Refused, "%s is stacked on %s, which was not published", wt.Name, parent).
				Try("publish %s first", parent)
		} else {
			published, err = publish(ctx, f, wt, options)
		}
		if published == nil {
			published = &Published{Name: wt.Name}
			unpushed[wt.Branch] = wt.Name
		}
		published.Problem = fault.From(err)
		results.Published = append(results.Published, published)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		if err != nil {
			failures = append(failures, published.Problem)
		}
	}
	return results, errors.Join(failures...)
}

func parentsFirst(worktrees []workspace.Worktree) (ordered []workspace.Worktree) {
	rest := slices.Clone(worktrees)
	waits := func(wt workspace.Worktree) bool {
		return slices.ContainsFunc(rest, func(parent workspace.Worktree) bool { return wt.IsStackedOn(parent.Line) })
	}
	for len(rest) > 0 {
		next := max(0, slices.IndexFunc(rest, func(wt workspace.Worktree) bool { return !waits(wt) }))
		ordered = append(ordered, rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	return ordered
}
