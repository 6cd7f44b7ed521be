package branch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
)

// prover answers by merging, in a temporary object directory that it makes when it first needs one.
type prover struct {
	repo     git.Repo
	config   git.Config
	temp     *gitcmd.TempObjects
	branches map[string]git.Ref
}

func (p *prover) close() {
	if p.temp != nil {
		p.temp.Close()
	}
}

// git sees the temporary objects once there are any.
func (p *prover) git() gitcmd.Git {
	g := gitcmd.Shared(p.repo).Unreplaced()
	if p.temp == nil {
		return g
	}
	return p.temp.Use(g).WithoutMergeDrivers(p.config)
}

func (p *prover) openTemp() (err error) {
	if p.temp == nil {
		p.temp, err = gitcmd.NewTempObjects(p.repo)
	}
	return err
}

// holds reports whether merging tip into commit is clean and changes nothing.
func (p *prover) holds(ctx context.Context, commit, tip string) (bool, error) {
	if err := p.openTemp(); err != nil {
		return false, err
	}
	merge := p.git().MergeTree(ctx, gitcmd.MergePair{Ours: commit, Theirs: tip})
	if !merge.Clean { // A merge also fails in a partial clone that is offline. That proves no landing either.
		return false, nil
	}
	tree, err := p.git().ResolveObject(ctx, commit+"^{tree}")
	return tree == merge.Tree, err
}

// confirm completes the proof, once holds has passed for holder, a commit of the target. holds alone misses a commit
// that takes back a part of a squash, since the restored lines agree with the merge base.
func (p *prover) confirm(
	ctx context.Context, graph *gitcmd.Graph, landing Landing, target, holder string,
) (bool, error) {
	h, err := p.history(ctx, graph, landing, target)
	if err != nil || len(h.states) == 1 {
		return err == nil, err
	}
	last, err := p.replay(ctx, &h, holder)
	return last.commit == landing.Tip, err
}

// replay follows the work and the target side by side, and returns the last state that has landed. A state has
// landed if a commit of the target holds its changes since the previous such state, and is no older than the
// commit that holds that one. holder, if set, is known to hold the tip's changes since the fork.
func (p *prover) replay(ctx context.Context, h *history, holder string) (last state, err error) {
	if err := p.moveOntoFork(ctx, h); err != nil {
		return state{}, err
	}
	if err := h.readChanges(ctx, p.git()); err != nil {
		return state{}, err
	}
	if holder != "" && h.changesEachFileOnce() {
		return h.tip(), nil
	}
	for _, next := range h.states {
		hasNothingToLand := last.commit == "" && len(h.files(next)) == 0
		isOtherWork := next.isDropped && !next.isRebased && !h.sharesFileWithTip(next)
		if hasNothingToLand || isOtherWork {
			continue
		}
		candidates := h.candidates(next, last.landedAt, holder)
		found, err := p.firstHolder(ctx, candidates, cmp.Or(last.onFork, h.fork), next.onFork)
		if err != nil {
			return state{}, err
		}
		if found != "" {
			last = next
			last.landedAt = h.position(found)
		}
	}
	return last, nil
}

// moveOntoFork makes the states comparable, by merging the fork into each state that is older than the fork.
// It leaves out a state that conflicts, since no later commit of the target can have taken that state unchanged.
func (p *prover) moveOntoFork(ctx context.Context, h *history) error {
	var pairs []gitcmd.MergePair
	var positions []int
	for i, one := range h.states {
		if one.onFork == "" {
			pairs = append(pairs, gitcmd.MergePair{Ours: h.fork, Theirs: one.commit})
			positions = append(positions, i)
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	if err := p.openTemp(); err != nil {
		return err
	}
	var drafts []gitcmd.Draft
	var clean []int
	for i, merged := range p.git().MergeTrees(ctx, pairs) {
		if merged.Clean {
			drafts = append(drafts, gitcmd.Draft{Tree: merged.Tree, Parent: h.fork})
			clean = append(clean, positions[i])
		}
	}
	if len(drafts) > 0 {
		commits, err := p.temp.CommitAll(ctx, p.git(), drafts...)
		if err != nil {
			return err
		}
		for i, commit := range commits {
			h.states[clean[i]].onFork = commit
		}
	}
	h.states = slices.DeleteFunc(h.states, func(s state) bool { return s.onFork == "" })
	return nil
}

// firstHolder returns the first candidate that has every change from base to commit, or "".
func (p *prover) firstHolder(ctx context.Context, candidates []string, base, commit string) (string, error) {
	if len(candidates) == 0 {
		return "", nil
	}
	if err := p.openTemp(); err != nil {
		return "", err
	}
	names := []string{commit + "^{tree}"}
	for _, candidate := range candidates {
		names = append(names, candidate+"^{tree}")
	}
	trees, err := p.git().ExistingObjects(ctx, names)
	if len(trees) != len(names) {
		return "", cmp.Or(err, errors.New("a commit of the target is missing"))
	}
	drafts := make([]gitcmd.Draft, len(trees))
	for i, tree := range trees {
		drafts[i] = gitcmd.Draft{Tree: tree, Parent: base}
	}
	sides, err := p.temp.CommitAll(ctx, p.git(), drafts...)
	if err != nil {
		return "", err
	}
	pairs := make([]gitcmd.MergePair, len(candidates))
	for i := range pairs {
		pairs[i] = gitcmd.MergePair{Ours: sides[i+1], Theirs: sides[0]}
	}
	for i, merged := range p.git().MergeTrees(ctx, pairs) {
		if merged.Clean && merged.Tree == trees[i+1] {
			return candidates[i], nil
		}
	}
	return "", nil
}
