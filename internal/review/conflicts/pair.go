package conflicts

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// pair is two sides that may conflict.
type pair struct {
	a, b *side
	// target is whether b is a commit of a's target.
	target bool
	base   string
	// at lists the paths at which the sides' changes meet. overlap lists the files that each side changed itself.
	at, overlap []string
	gitcmd.MergeResult
}

func (m *pair) failed() bool { return m.a.err != nil || m.b.err != nil || m.Err != nil }

// candidates lists the pairs that may conflict, without starting git: each worktree with its target, and two
// worktrees whose changes meet.
func (s *comparer) candidates(only string) []*pair {
	var pairs []*pair
	sides := slices.DeleteFunc(s.readable(), func(one *side) bool { return len(one.own.files) == 0 })
	for i, a := range sides {
		for _, tip := range a.tips {
			pairs = append(pairs, &pair{a: a, b: &side{name: a.target, head: tip, commit: tip}, target: true})
		}
		for _, b := range sides[i+1:] {
			// If the target renamed a file between the two forks, the sides may edit that file under different names.
			renamed := a.fork != b.fork && a.target == b.target && (a.targetOverlaps || b.targetOverlaps)
			if (only == "" || only == a.name || only == b.name) && (renamed || len(a.own.meets(b.own)) > 0) {
				pairs = append(pairs, &pair{a: a, b: b})
			}
		}
	}
	return pairs
}

// narrow keeps the pairs whose changes meet when counted from their merge base, as git will count them. It
// also keeps a pair that has several merge bases.
func (s *comparer) narrow(ctx context.Context, pairs []*pair) ([]*pair, error) {
	var steps []gitcmd.Step
	for _, m := range pairs {
		m.base = s.graph.MergeBase(m.a.head, m.b.head)
		steps = append(steps, gitcmd.Step{From: m.base, To: m.a.commit}, gitcmd.Step{From: m.base, To: m.b.commit})
	}
	if err := s.known.read(ctx, s.git, steps); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pairs, func(m *pair) bool {
		if m.base == "" { // git does not merge unrelated histories
			return true
		}
		a := m.a.since(m.base, s.known)
		b := m.b.since(m.base, s.known)
		m.at = a.meets(b)
		m.overlap = slices.DeleteFunc(a.files.shared(b.files), func(file string) bool {
			return !m.a.own.files[file] || !m.target && !m.b.own.files[file]
		})
		return len(m.at) == 0 && !s.crissCross(m)
	}), nil
}

// crissCross reports whether a pair has a second merge base. Change sets from the first base cannot then rule
// out a conflict.
func (s *comparer) crissCross(m *pair) bool {
	head := []string{m.a.head}
	return len(s.graph.Only(head, []string{m.base})) > len(s.graph.Only(head, []string{m.b.head}))
}

// conflicts returns the files that conflict. If git names no file, as for a directory that was split in two,
// it returns the paths at which the changes meet.
func (m *pair) conflicts() []string {
	if !m.Clean && len(m.Conflicts) == 0 {
		return lists.Sorted(m.at)
	}
	return m.Conflicts
}

// pairsOf turns the trial merges into the pairs to report. The merges with a target's local and remote tips
// become one pair. A conflict that a worktree only inherited from its target is left out.
func pairsOf(pairs []*pair) []Pair {
	withTarget := map[*side]Pair{}
	for _, m := range pairs {
		if earlier := withTarget[m.a]; m.target {
			withTarget[m.a] = Pair{
				A: m.a.name, B: m.b.name, Target: true,
				blocksMerge: earlier.blocksMerge || m.b.commit == m.a.tips[0] && len(m.conflicts()) > 0,
				Overlap:     phrase.List(lists.Sorted(earlier.Overlap, m.overlap)), Conflicts: phrase.List(lists.Sorted(earlier.Conflicts, m.conflicts())),
			}
		}
	}
	inherits := func(inheritor, other *side, file string) bool {
		_, conflicts := slices.BinarySearch(withTarget[other].Conflicts, file)
		return !inheritor.own.files[file] && (inheritor.target != other.target || conflicts && inheritor.fork != other.fork)
	}
	reported := []Pair{}
	for _, pair := range withTarget {
		reported = append(reported, pair)
	}
	for _, m := range pairs {
		if !m.target {
			conflicts := slices.DeleteFunc(m.conflicts(), func(file string) bool { return inherits(m.a, m.b, file) || inherits(m.b, m.a, file) })
			reported = append(reported, Pair{A: m.a.name, B: m.b.name, Overlap: phrase.List(lists.Sorted(m.overlap)), Conflicts: phrase.List(conflicts)})
		}
	}
	slices.SortStableFunc(reported, func(x, y Pair) int { return cmp.Or(cmp.Compare(x.A, y.A), cmp.Compare(x.B, y.B)) })
	return slices.DeleteFunc(reported, func(pair Pair) bool { return len(pair.Overlap)+len(pair.Conflicts) == 0 })
}

// mergeAll runs the trial merges, in one git process for each processor.
func mergeAll(ctx context.Context, g gitcmd.Git, pairs []*pair) {
	var group sync.WaitGroup
	for batch := range slices.Chunk(pairs, len(pairs)/runtime.NumCPU()+1) {
		commits := make([]gitcmd.MergePair, len(batch))
		for i, one := range batch {
			commits[i] = gitcmd.MergePair{Ours: one.b.commit, Theirs: one.a.commit}
		}
		group.Go(func() {
			for i, result := range g.MergeTrees(ctx, commits) {
				batch[i].MergeResult = result
			}
		})
	}
	group.Wait()
}

// leaveOutHarmless keeps git from reading the uncommitted files that cannot conflict.
func (s *comparer) leaveOutHarmless(pairs []*pair) {
	contested := map[*side][]string{}
	needsAll := map[*side]bool{}
	for _, m := range pairs {
		for _, one := range []*side{m.a, m.b} {
			contested[one] = append(contested[one], m.at...)
			needsAll[one] = needsAll[one] || s.crissCross(m)
		}
	}
	for one, paths := range contested {
		// A file that is gone may have been renamed to any other.
		isGone := func(path string) bool { return !disk.Exists(filepath.Join(one.checkout.WorkTree, path)) }
		if len(one.pending) > 0 && !needsAll[one] && !slices.ContainsFunc(paths, isGone) {
			one.changes = one.changes.Around(paths)
		}
	}
}
