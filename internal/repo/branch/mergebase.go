package branch

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
)

// LandedBase returns the base from which to merge a worktree's head into target. It is the latest state of the work
// that target has under other commit ids, or else ownBase, which comes from OwnBase. With git's own merge base,
// the merge would lose a later commit that takes back a part of the landed work.
//
// The state is usually head, a commit of its history, or a commit that was amended or rebased. A new, unreferenced
// commit is made on top of the state in two cases: the branch has taken in more of the target since, or the target
// has only a part of a later state.
func LandedBase(
	ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head, target, ownBase string,
) (string, error) {
	p := prover{repo: w.Repo, config: w.GitConfig}
	defer p.close()
	graph, err := p.git().LoadGraph(ctx, []string{head, target}, nil)
	if err != nil || len(graph.FirstParentSteps(target, head)) == 0 {
		return ownBase, err
	}
	h, err := p.history(ctx, graph, landingOf(ctx, w, wt, head), target)
	if err != nil {
		return "", err
	}
	// A commit that was dropped may have been handed to another branch, so its absence takes nothing back.
	h.states = slices.DeleteFunc(h.states, func(s state) bool { return s.isDropped && !s.isRebasedWhole })
	last, err := p.replay(ctx, &h, "")
	if err != nil || last.commit == "" {
		return ownBase, err
	}
	base, partlyLanded, err := p.baseFrom(ctx, h, last)
	if err != nil || ownBase == "" {
		return base, err
	}
	// The record says that a commit has landed, but the target has since got back what that commit took out.
	if ownBase == wt.Landed.Commit && slices.Contains(partlyLanded, ownBase) {
		return base, nil
	}
	if isLater, err := w.Git().Contains(ctx, ownBase, base); !isLater {
		return ownBase, err
	}
	return base, nil
}

// baseFrom builds the merge base. It starts from the last state that has landed whole, and adds what the target has
// of each later state. It also lists those later states.
// A squash of a later state lands it in part: it brings what the state adds to the fork, but leaves in the target
// what the state takes back of an earlier landing.
func (p *prover) baseFrom(ctx context.Context, h history, last state) (base string, partlyLanded []string, err error) {
	m := lastingMerger{
		objects: &gitcmd.TempObjects{Dir: p.temp.Dir, Lasting: true},
		git:     gitcmd.Shared(p.repo).Unreplaced().WithoutMergeDrivers(p.config),
	}
	if base, err = m.onFork(ctx, last, h.fork); err != nil {
		return "", nil, err
	}
	at := slices.IndexFunc(h.states, func(s state) bool { return s.commit == last.commit })
	from := last.landedAt
	for _, next := range h.states[at+1:] {
		if len(h.files(next)) == 0 {
			continue
		}
		holder, err := p.firstHolder(ctx, h.candidates(next, from, ""), h.fork, next.onFork)
		if err != nil {
			return "", nil, err
		}
		if holder == "" {
			continue
		}
		work, err := m.onFork(ctx, next, h.fork)
		if err != nil {
			return "", nil, err
		}
		part, err := m.landedPart(ctx, base, work, holder)
		if err != nil {
			return "", nil, err
		}
		if part != "" {
			base, from = part, h.position(holder)
			partlyLanded = append(partlyLanded, next.commit)
		}
	}
	return base, partlyLanded, nil
}

// lastingMerger makes commits that outlive a proof.
type lastingMerger struct {
	objects *gitcmd.TempObjects
	git     gitcmd.Git
}

// onFork returns a state's commit, merged with the fork if it is older than that.
func (m lastingMerger) onFork(ctx context.Context, s state, fork string) (string, error) {
	if s.onFork == s.commit {
		return s.commit, nil
	}
	merged := m.objects.Query(m.git).MergeTree(ctx, gitcmd.MergePair{Ours: fork, Theirs: s.commit})
	if merged.Err != nil {
		return "", merged.Err
	}
	return m.objects.Commit(ctx, m.git, gitcmd.Draft{Tree: merged.Tree, Parent: s.commit, Merged: fork})
}

// landedPart returns base with those of work's changes that holder has, or "" if they cannot be told from the others.
func (m lastingMerger) landedPart(ctx context.Context, base, work, holder string) (string, error) {
	g := m.objects.Query(m.git)
	whole := m.objects.MergeFrom(ctx, g, base, gitcmd.MergePair{Ours: holder, Theirs: work})
	if !whole.Clean {
		return "", whole.Err
	}
	completed, err := m.objects.Commit(ctx, g, gitcmd.Draft{Tree: whole.Tree, Parent: holder})
	if err != nil {
		return "", err
	}
	// The way from completed back to holder undoes just what holder lacks.
	part := m.objects.MergeFrom(ctx, g, completed, gitcmd.MergePair{Ours: work, Theirs: holder})
	if !part.Clean {
		return "", part.Err
	}
	if tree, err := g.ResolveObject(ctx, base+"^{tree}"); err != nil || tree == part.Tree {
		return base, err
	}
	return m.objects.Commit(ctx, g, gitcmd.Draft{Tree: part.Tree, Parent: base})
}
