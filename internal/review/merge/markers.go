package merge

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// checkNoMarkers refuses work whose own merge commits took in conflict markers that would now land.
// Markers that an ordinary commit has added may be a test's data or an example, so they do not count.
func (m *merging) checkNoMarkers(ctx context.Context, p plan) error {
	if m.options.AllowMarkers {
		return nil
	}
	g := m.temp.Query(p.into.git)
	commits, err := g.AuthoredBeyond(ctx, []string{p.commit}, p.into.Tips()...)
	if err != nil {
		return err
	}
	var files []string
	for _, commit := range commits {
		if !commit.IsMerge() {
			continue
		}
		left, err := markersLeft(ctx, g, commit, p.tree)
		if err != nil {
			return err
		}
		files = append(files, left...)
	}
	if len(files) == 0 {
		return nil
	}
	m.result.Conflicts = lists.Sorted(files)
	if m.rehearsal != nil {
		m.rehearsal.HasMarkers = true
	}
	return fault.New(fault.Conflict, "%s has committed conflict markers: %s", m.wt.Name, phrase.Few(m.result.Conflicts)).
		Try("%s; if they are meant to be there, merge with --allow-markers",
			remedy.FixOr(ctx, m.Workspace, m.wt, "resolve them in "+m.wt.Path+", and commit"))
}

// markersLeft lists the files in which a merge has added a marker that tree still has.
func markersLeft(ctx context.Context, g gitcmd.Git, merge gitcmd.Authored, tree string) (left []string, err error) {
	files, err := g.EditedInMerge(ctx, merge.ID)
	if err != nil {
		return nil, err
	}
	merged, err := g.CountMarkers(ctx, merge.ID, files)
	if err != nil || len(merged) == 0 {
		return nil, err
	}
	inherited := map[gitcmd.Marker]int{}
	for _, parent := range merge.Parents {
		counts, err := g.CountMarkers(ctx, parent, files)
		if err != nil {
			return nil, err
		}
		for marker, count := range counts {
			inherited[marker] += count
		}
	}
	landing, err := g.CountMarkers(ctx, tree, files)
	for marker, count := range merged {
		if min(count, landing[marker]) > inherited[marker] {
			left = append(left, marker.Path)
		}
	}
	return left, err
}
