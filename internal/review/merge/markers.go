package merge

import (
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// checkNoMarkers refuses work whose own merges or rebases took in conflict markers that would now land.
// Other markers may be a test's data or an example, so they do not count.
func (m *merging) checkNoMarkers(ctx context.Context, p plan) error {
	if m.options.AllowMarkers {
		return nil
	}
	g := m.temp.Query(p.into.git)
	commits, err := g.AuthoredBeyond(ctx, []string{p.commit}, p.into.Tips()...)
	if err != nil {
		return err
	}
	files, err := markersOfRebase(ctx, g, p)
	if err != nil {
		return err
	}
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

// markersOfRebase lists the files that would gain a marker from a rebase, a cherry-pick or a revert. Such a marker
// names a commit of this repository that has changed that very file, which an example does not.
func markersOfRebase(ctx context.Context, g gitcmd.Git, p plan) (left []string, err error) {
	added, err := addedReplayMarkers(ctx, g, p.into.tip, p.tree)
	if err != nil {
		return nil, err
	}
	for markers := range slices.Chunk(added, commitsPerCall) {
		var names []string
		for _, marker := range markers {
			names = append(names, marker.Replayed()+"^{commit}")
		}
		commits, err := g.AuthoredAt(ctx, names...)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			files, err := conflictedBy(ctx, g, commit, markers)
			if err != nil {
				return nil, err
			}
			left = append(left, files...)
		}
	}
	return left, nil
}

// commitsPerCall keeps a command line short.
const commitsPerCall = 200

// addedReplayMarkers lists the markers that name a commit, and that occur more often after a change than before it.
func addedReplayMarkers(ctx context.Context, g gitcmd.Git, from, to string) (added []gitcmd.Marker, err error) {
	files, err := g.ReplayMarkersDiffer(ctx, from, to)
	if err != nil {
		return nil, err
	}
	before, err := g.CountMarkers(ctx, from, files)
	if err != nil {
		return nil, err
	}
	after, err := g.CountMarkers(ctx, to, files)
	for marker, count := range after {
		if marker.Replayed() != "" && count > before[marker] {
			added = append(added, marker)
		}
	}
	return added, err
}

// conflictedBy lists the files that the commit has changed, and in which one of the markers names it.
func conflictedBy(
	ctx context.Context, g gitcmd.Git, commit gitcmd.Authored, markers []gitcmd.Marker,
) (files []string, err error) {
	if len(commit.Parents) == 0 {
		return nil, nil
	}
	changed, err := g.DiffTrees(ctx, commit.Parents[0], commit.ID)
	paths := gitcmd.Paths(changed)
	for _, marker := range markers {
		if strings.HasPrefix(commit.ID, marker.Replayed()) && slices.ContainsFunc(paths, marker.IsAbout) {
			files = append(files, marker.Path)
		}
	}
	return files, err
}
