package branch

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// These limit the search for a squash commit. Work that is not found within them counts as not landed.
const (
	maxMainline   = 1000
	maxCandidates = 10
)

// Landing asks whether Tip's changes are in one of Targets, under other commit ids.
type Landing struct {
	Tip     string
	Targets []string
	// DetachedIn is the git dir whose detached HEAD is at Tip, if there is one. Its reflog stands in for a branch's.
	DetachedIn string
}

// Squashed reports, for each landing, whether its changes are already in a target. The proof is a merge of
// the tip that is clean and changes nothing. It tries the target, and the earlier commits that may have
// brought the work in. The tip must also take back nothing of an earlier state that has landed.
func Squashed(ctx context.Context, repo git.Repo, config git.Config, graph *gitcmd.Graph, landings []Landing) ([]bool, error) {
	type question struct {
		landing  int
		target   string
		net      gitcmd.Step
		mainline []gitcmd.Step
		cut      bool
	}
	var questions []question
	var steps []gitcmd.Step
	for i, landing := range landings {
		for _, target := range landing.Targets {
			mainline := graph.FirstParentSteps(target, landing.Tip)
			if len(mainline) == 0 && graph.BeforeMerging(landing.Tip, target) == landing.Tip {
				continue
			}
			q := question{i, target, gitcmd.Step{From: graph.MergeBase(landing.Tip, target), To: landing.Tip}, mainline[:min(len(mainline), maxMainline)], len(mainline) > maxMainline}
			questions = append(questions, q)
			steps = append(append(steps, q.net), q.mainline...)
		}
	}
	changed, err := gitcmd.Shared(repo).Unreplaced().ChangedPaths(ctx, steps)
	if err != nil {
		return nil, err
	}
	landed := make([]bool, len(landings))
	provedIn := make([]string, len(landings))
	prover := prover{repo: repo, config: config}
	defer prover.close()
	for _, q := range questions {
		if landed[q.landing] {
			continue
		}
		if len(changed[q.net].Files) == 0 {
			if landed[q.landing], err = squashedEarlier(ctx, repo, config, graph, q.net.To, q.target); err != nil {
				return nil, err
			}
			provedIn[q.landing] = q.target
			continue
		}
		candidates := couldHold(changed[q.net].Files, q.mainline, changed)
		if len(candidates) > 0 || q.cut {
			candidates = append(candidates, q.target)
		}
		for _, candidate := range lists.Distinct(candidates...) {
			holds, err := prover.holds(ctx, candidate, q.net.To)
			if holds {
				landed[q.landing], err = prover.confirm(ctx, graph, landings[q.landing], q.target, candidate)
			}
			if err != nil {
				return nil, err
			}
			if holds {
				provedIn[q.landing] = q.target
				break
			}
		}
	}
	for i, landing := range landings {
		if !landed[i] {
			continue
		}
		owes, err := prover.owesAny(ctx, graph, landing, provedIn[i])
		if err != nil {
			return nil, err
		}
		landed[i] = !owes
	}
	return landed, nil
}

// OwesRemote reports whether a worktree's head, which has landed in local under other commit ids, is still needed for
// one of the target's remote tips. A pull would then bring back what head took out.
func OwesRemote(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head, local string, remote []string) (bool, error) {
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

// landingOf returns the landing of a worktree's head, without targets.
func landingOf(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head string) Landing {
	landing := Landing{Tip: head}
	if now, _ := w.HeadIn(ctx, wt.GitDir); now.Branch == "" && now.Commit == head {
		landing.DetachedIn = wt.GitDir
	}
	return landing
}

// owesAny asks owes of each target that has gone its own way since provedIn.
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
func (p *prover) owes(ctx context.Context, graph *gitcmd.Graph, landing Landing, target, provedIn string) (bool, error) {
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

// squashedEarlier handles a tip that differs in nothing from its merge base with the target. The branch may
// have merged the target after being squashed into it, so this asks about the commit before that merge.
func squashedEarlier(ctx context.Context, repo git.Repo, config git.Config, graph *gitcmd.Graph, tip, target string) (bool, error) {
	before := graph.BeforeMerging(tip, target)
	if before == tip {
		return false, nil
	}
	deeper, err := gitcmd.Shared(repo).Unreplaced().LoadGraph(ctx, []string{before, target}, nil)
	if err != nil {
		return false, err
	}
	landed, err := Squashed(ctx, repo, config, deeper, []Landing{{Tip: before, Targets: []string{target}}})
	return err == nil && landed[0], err
}

// couldHold returns the mainline commits that may contain a squash of changes to paths. Such a commit touches
// one of the paths, and comes no earlier than the point where all of them have been touched.
func couldHold(paths []string, mainline []gitcmd.Step, changed map[gitcmd.Step]gitcmd.Changed) []string {
	touched := make(map[string]bool, len(paths))
	for _, path := range paths {
		touched[path] = false
	}
	left := len(touched)
	var candidates []string
	for _, step := range mainline {
		relevant := false
		for _, path := range changed[step].Files {
			if done, wanted := touched[path]; wanted {
				relevant, touched[path] = true, true
				if !done {
					left--
				}
			}
		}
		if relevant && left == 0 && len(candidates) < maxCandidates {
			candidates = append(candidates, step.To)
		}
	}
	return candidates
}

// InTargets reports whether a commit's work is in one of the targets. held is true if the commit itself is
// there, and not only a squashed or rebased copy.
func InTargets(ctx context.Context, repo git.Repo, config git.Config, tip string, targets []string) (landed, held bool, err error) {
	graph, err := gitcmd.Shared(repo).Unreplaced().LoadGraph(ctx, append([]string{tip}, targets...), nil)
	if err != nil || len(targets) == 0 {
		return false, false, err
	}
	if len(graph.Only([]string{tip}, targets)) == 0 {
		return true, true, nil
	}
	squashed, err := Squashed(ctx, repo, config, graph, []Landing{{Tip: tip, Targets: targets}})
	return err == nil && squashed[0], false, err
}
