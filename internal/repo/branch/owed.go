package branch

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// OwesRemote reports whether a worktree's head, which has landed in local under other commit ids, is still needed for
// one of the target's remote tips. A pull would then bring back what head took out.
func OwesRemote(
	ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head, local string, remote []string,
) (bool, error) {
	p := prover{repo: w.Repo, config: w.GitConfig}
	defer p.close()
	landing := landingOf(ctx, w, wt, head)
	if landing.Targets = lists.Except(remote, []string{local}); len(landing.Targets) == 0 {
		return false, nil
	}
	graph, err := p.git().LoadGraph(ctx, append([]string{head, local}, remote...), nil)
	if err != nil || len(graph.Only([]string{head}, []string{local})) == 0 {
		return false, err
	}
	return p.owesAny(ctx, graph, landing, local)
}

// owesAny reports whether work that has landed in provedIn is still needed for another of the landing's targets.
// Only a target with commits that provedIn lacks can need it.
func (p *prover) owesAny(ctx context.Context, graph *gitcmd.Graph, landing Landing, provedIn string) (bool, error) {
	for _, target := range landing.Targets {
		if len(graph.Only([]string{target}, []string{provedIn})) == 0 {
			continue
		}
		if owes, err := p.owes(ctx, graph, landing, target, provedIn); owes || err != nil {
			return owes, err
		}
	}
	return false, nil
}

// owes reports whether a target has taken in an earlier state of the work, and lacks what the tip has changed since.
// The tip has landed in provedIn, which is another target.
func (p *prover) owes(
	ctx context.Context, graph *gitcmd.Graph, landing Landing, target, provedIn string,
) (bool, error) {
	fork := graph.MergeBase(landing.Tip, target)
	takesBack, err := p.takesBack(ctx, graph.MergeBase(fork, provedIn), fork, landing.Tip)
	if err != nil || len(graph.FirstParentSteps(target, landing.Tip)) == 0 {
		return takesBack, err
	}
	h, err := p.history(ctx, graph, landing, target)
	if err != nil || len(h.states) <= 1 && !takesBack {
		return false, err
	}
	last, err := p.replay(ctx, &h, "")
	hasEarlierState := last.commit != "" && h.isTouchedBy(graph.Only([]string{target}, []string{provedIn}))
	return (takesBack || hasEarlierState) && last.commit != landing.Tip, err
}

// takesBack reports whether tip undoes a change that its ancestor made since base. A squash of tip onto base has no
// trace of that, so the change comes back when the squash and the ancestor are merged.
func (p *prover) takesBack(ctx context.Context, base, ancestor, tip string) (bool, error) {
	if base == "" || base == ancestor {
		return false, nil
	}
	if err := p.openTemp(); err != nil {
		return false, err
	}
	merged := p.temp.MergeFrom(ctx, p.git(), base, gitcmd.MergePair{Ours: tip, Theirs: ancestor})
	if merged.Err != nil {
		return false, merged.Err
	}
	returned, err := p.git().DiffTrees(ctx, tip, merged.Tree)
	isUnnoticed := func(file gitcmd.Difference) bool { return !slices.Contains(merged.Conflicts, file.Path) }
	return slices.ContainsFunc(returned, isUnnoticed), err
}
