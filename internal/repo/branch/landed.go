package branch

import (
	"context"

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
func Squashed(
	ctx context.Context, repo git.Repo, config git.Config, graph *gitcmd.Graph, landings []Landing,
) ([]bool, error) {
	p := prover{repo: repo, config: config}
	defer p.close()
	questions := make([][]question, len(landings))
	var steps []gitcmd.Step
	for i, landing := range landings {
		questions[i] = questionsAbout(graph, landing)
		for _, q := range questions[i] {
			steps = append(steps, q.net)
			steps = append(steps, q.mainline...)
		}
	}
	changed, err := p.git().ChangedPaths(ctx, steps) // one process serves all the landings
	if err != nil {
		return nil, err
	}
	landed := make([]bool, len(landings))
	for i, landing := range landings {
		provedIn, err := p.firstProved(ctx, graph, questions[i], changed)
		if err != nil {
			return nil, err
		}
		if provedIn == "" {
			continue
		}
		owes, err := p.owesAny(ctx, graph, landing, provedIn)
		if err != nil {
			return nil, err
		}
		landed[i] = !owes
	}
	return landed, nil
}

// question asks whether a landing's work is in one of its targets.
type question struct {
	landing Landing
	target  string
	// net is all that the work changes, from the merge base to the tip.
	net      gitcmd.Step
	mainline []gitcmd.Step
	isCut    bool
}

// questionsAbout returns a question for each target that can have taken in the landing's work.
func questionsAbout(graph *gitcmd.Graph, landing Landing) (questions []question) {
	for _, target := range landing.Targets {
		q := question{landing: landing, target: target}
		q.mainline, q.isCut = mainlineOf(graph, target, landing.Tip)
		if len(q.mainline) == 0 && graph.BeforeMerging(landing.Tip, target) == landing.Tip {
			continue
		}
		q.net = gitcmd.Step{From: graph.MergeBase(landing.Tip, target), To: landing.Tip}
		questions = append(questions, q)
	}
	return questions
}

// firstProved returns the target of the first question that is answered with yes, or "".
func (p *prover) firstProved(
	ctx context.Context, graph *gitcmd.Graph, questions []question, changed map[gitcmd.Step]gitcmd.Changed,
) (string, error) {
	for _, q := range questions {
		isProved, err := p.answer(ctx, graph, q, changed)
		if err != nil {
			return "", err
		}
		if isProved {
			return q.target, nil
		}
	}
	return "", nil
}

// answer looks for a commit of the target that holds the work. The first such commit decides.
func (p *prover) answer(
	ctx context.Context, graph *gitcmd.Graph, q question, changed map[gitcmd.Step]gitcmd.Changed,
) (bool, error) {
	files := changed[q.net].Files
	if len(files) == 0 {
		return squashedEarlier(ctx, p.repo, p.config, graph, q.landing.Tip, q.target)
	}
	candidates := couldHold(files, q.mainline, changed)
	if len(candidates) > 0 || q.isCut {
		candidates = append(candidates, q.target)
	}
	for _, candidate := range lists.Distinct(candidates...) {
		holds, err := p.holds(ctx, candidate, q.landing.Tip)
		if err != nil {
			return false, err
		}
		if holds {
			return p.confirm(ctx, graph, q.landing, q.target, candidate)
		}
	}
	return false, nil
}

// landingOf returns the landing of a worktree's head, without targets.
func landingOf(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head string) Landing {
	landing := Landing{Tip: head}
	if now, _ := w.HeadIn(ctx, wt.GitDir); now.Branch == "" && now.Commit == head {
		landing.DetachedIn = wt.GitDir
	}
	return landing
}

// squashedEarlier handles a tip that differs in nothing from its merge base with the target. The branch may
// have merged the target after being squashed into it, so this asks about the commit before that merge.
func squashedEarlier(
	ctx context.Context, repo git.Repo, config git.Config, graph *gitcmd.Graph, tip, target string,
) (bool, error) {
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
func InTargets(
	ctx context.Context, repo git.Repo, config git.Config, tip string, targets []string,
) (landed, held bool, err error) {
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
