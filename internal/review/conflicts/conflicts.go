// Package conflicts finds the worktrees that would conflict with each other or with their targets.
//
// Git does the merging, in a temporary object directory, so a comparison changes nothing.
package conflicts

import (
	"cmp"
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Pair is two worktrees, or a worktree and its target, whose changes meet.
type Pair struct {
	A string `json:"a"`
	B string `json:"b"`
	// Target is whether B is A's target branch.
	Target bool `json:"target"`
	// Overlap lists the files that both sides changed. Conflicts lists the files that git could not merge.
	Overlap   []string `json:"overlap"`
	Conflicts []string `json:"conflicts"`
	// blocksMerge is whether A conflicts with the commit that merge would put it on, and not only with a remote's.
	blocksMerge bool
}

// Other names the side that is not the worktree with that name.
func (p Pair) Other(name string) string {
	if p.A == name {
		return p.B
	}
	return p.A
}

// Skipped is a worktree that could not be compared.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Report is the result of conflicts.
type Report struct {
	Pairs   []Pair    `json:"pairs"`
	Skipped []Skipped `json:"skipped"`
	// next is the hint of Err.
	next string
}

// Err is the failure that the command ends with when a pair conflicts, or nil.
func (r *Report) Err() error {
	count := 0
	for _, pair := range r.Pairs {
		count += min(len(pair.Conflicts), 1)
	}
	if count == 0 {
		return nil
	}
	return fault.New(fault.Conflict, "%s would conflict", phrase.Count(count, "pair")).Try("%s", r.next)
}

// NextStep advises on one conflict. A conflict with a target comes first, since it can be resolved at once.
func NextStep(ctx context.Context, w *workspace.Workspace, pairs []Pair, worktrees []workspace.Worktree) (next string) {
	named := map[string]workspace.Worktree{}
	for _, wt := range worktrees {
		named[wt.Name] = wt
	}
	for _, pair := range pairs {
		switch {
		case len(pair.Conflicts) == 0:
		case pair.blocksMerge:
			return remedy.Conflict(ctx, w, named[pair.A])
		case pair.Target: // merge does not look at the remote's branch, and so neither does fix
			return remedy.Resolve(pair.A)
		case next == "":
			next = "land one first, with 'git agent-wt merge " + pair.A + "'; then " +
				remedy.Conflict(ctx, w, named[pair.B])
		}
	}
	return next
}

// Find compares each of our worktrees with the others and with its target,
// uncommitted work included. A conflict is no error: see [Report.Err].
func Find(ctx context.Context, w *workspace.Workspace) (*Report, error) {
	worktrees, unreadable, err := w.All()
	if err != nil {
		return nil, err
	}
	report, err := Compare(ctx, w, Comparison{Worktrees: worktrees})
	if err != nil {
		return nil, err
	}
	report.next = NextStep(ctx, w, report.Pairs, worktrees)
	for _, bad := range unreadable {
		report.Skipped = append(report.Skipped, Skipped{Name: bad.Key, Reason: bad.Err.Error()})
	}
	for _, skipped := range report.Skipped {
		w.Warn("%s was not compared: %s", skipped.Name, skipped.Reason)
	}
	return report, nil
}

// Comparison says what to compare.
type Comparison struct {
	Worktrees []workspace.Worktree
	// Changes holds the uncommitted changes that the caller has already read, by worktree name.
	Changes map[string]capture.Changes
	// Only, if set, names a worktree. Pairs of two other worktrees are then left out.
	Only string
}

// comparer is one comparison under way.
type comparer struct {
	*workspace.Workspace
	temp  *gitcmd.TempObjects
	git   gitcmd.Git
	sides []*side
	graph *gitcmd.Graph
	known changeSets
}

// Compare is Find for a caller that has read the worktrees.
func Compare(ctx context.Context, w *workspace.Workspace, comparison Comparison) (*Report, error) {
	report := &Report{Pairs: []Pair{}, Skipped: []Skipped{}}
	if len(comparison.Worktrees) == 0 {
		return report, nil
	}
	temp, err := gitcmd.NewTempObjects(w.Repo)
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	s := &comparer{Workspace: w, temp: temp, git: temp.Query(w.Git()), known: changeSets{}}
	pairs, err := s.run(ctx, comparison)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	report.Pairs = pairsOf(pairs)
	for _, one := range s.sides {
		if one.err != nil {
			report.Skipped = append(report.Skipped, Skipped{Name: one.name, Reason: one.err.Error()})
		}
	}
	return report, nil
}

func (s *comparer) run(ctx context.Context, comparison Comparison) ([]*pair, error) {
	if err := s.readSides(ctx, comparison.Worktrees, comparison.Changes); err != nil {
		return nil, err
	}
	if err := s.commitPending(ctx, (*side).lostFiles); err != nil {
		return nil, err
	}
	if err := s.findForks(ctx); err != nil {
		return nil, err
	}
	pairs, err := s.narrow(ctx, s.candidates(comparison.Only))
	if err != nil {
		return nil, err
	}
	involved := map[*side]bool{}
	for _, m := range pairs {
		involved[m.a], involved[m.b] = true, true
	}
	s.leaveOutHarmless(pairs)
	if err := s.commitPending(ctx, func(one *side) bool { return involved[one] }); err != nil {
		return nil, err
	}
	pairs = slices.DeleteFunc(pairs, (*pair).failed)
	mergeAll(ctx, s.merger(), pairs)
	for _, m := range pairs {
		s.mergeOwnCommits(ctx, m)
		m.a.err = cmp.Or(m.a.err, m.Err)
	}
	return slices.DeleteFunc(pairs, func(m *pair) bool { return m.Err != nil }), nil
}

// merger returns the git that runs the trial merges. It prefers a checkout, because git reads the attributes
// that choose a merge driver from there.
func (s *comparer) merger() gitcmd.Git {
	if s.Main != "" {
		return s.temp.Query(gitcmd.Checkout(s.Main, s.Repo.CommonDir))
	}
	if sides := s.readable(); len(sides) > 0 {
		return sides[0].checkout.Git
	}
	return s.git
}

// mergeOwnCommits repeats a conflicting merge with the target, using only the worktree's own commits. A
// stacked worktree may still hold its parent's old commits, which merge and sync leave out.
func (s *comparer) mergeOwnCommits(ctx context.Context, m *pair) {
	if !m.target || m.Clean || m.Err != nil {
		return
	}
	base, _ := branch.OwnBase(ctx, s.Workspace, m.a.line, m.a.head, branch.Target{Name: m.b.name, Local: m.b.commit}, m.b.commit)
	if base != "" {
		m.MergeResult = s.temp.MergeFrom(ctx, s.merger(), base, gitcmd.MergePair{Ours: m.b.commit, Theirs: m.a.commit})
	}
}
