package branch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// state is what a branch's work was at one time. Any state may be the one that was squashed.
type state struct {
	commit string
	// onFork is commit, or its merge with the fork if it is older than that.
	onFork string
	// isDropped is whether a reset or a rebase has taken it off the branch.
	isDropped bool
	// isRebased is whether it was dropped for a copy that the branch still has.
	isRebased bool
	// isRebasedWhole is whether that is true of every commit of its work, so that the rebase left none out.
	isRebasedWhole bool
	// landedAt is the position in the mainline of the commit that took it in, once that is known.
	landedAt int
}

// history is what happened to some work and to its target since they forked.
type history struct {
	fork, target string
	// states are oldest first, and end with the tip.
	states []state
	// mainline has the target's commits, oldest first. isCut is whether there are more.
	mainline []gitcmd.Step
	isCut    bool
	changed  map[gitcmd.Step]gitcmd.Changed
	// touched has the files that any state changes.
	touched map[string]bool
}

// mainlineOf returns the target's commits that tip lacks, oldest first. isCut is whether it has left out later ones.
func mainlineOf(graph *gitcmd.Graph, target, tip string) (mainline []gitcmd.Step, isCut bool) {
	mainline = graph.FirstParentSteps(target, tip)
	return mainline[:min(len(mainline), maxMainline)], len(mainline) > maxMainline
}

// history lists the states of a landing's work: its commits, and the former ones that its reflog names.
func (p *prover) history(ctx context.Context, graph *gitcmd.Graph, landing Landing, target string) (history, error) {
	tip := landing.Tip
	h := history{fork: graph.MergeBase(tip, target), target: target}
	h.mainline, h.isCut = mainlineOf(graph, target, tip)
	log, err := p.reflog(ctx, landing)
	if err != nil {
		return h, err
	}
	steps := graph.FirstParentSteps(tip, target)
	var own []string
	for _, step := range steps {
		own = append(own, step.To)
	}
	var former []string
	for _, move := range log {
		if !slices.Contains(own, move.To) && (move.MadeCommit() || move.ReplayedCommits()) {
			former = append(former, move.To)
		}
	}
	var rebased map[string]bool
	if len(former) > 0 {
		if graph, err = p.git().LoadGraph(ctx, []string{tip, target}, former); err != nil {
			return h, err
		}
		if rebased, err = p.rebasedInto(ctx, own, former, log); err != nil {
			return h, err
		}
	}
	amended := amendedInto(own, log)
	// The former commits are put among the own ones in the order of the reflog. The tip always comes last.
	listed := 0
	listOwn := func(count int) {
		for ; listed < min(count, len(own)-1); listed++ {
			one := state{commit: own[listed]}
			if steps[0].From == h.fork {
				one.onFork = one.commit
			}
			h.states = append(h.states, one)
		}
	}
	for _, move := range log {
		listOwn(slices.Index(own, move.To) + 1)
		if slices.Contains(former, move.To) && isFormerWork(graph, move.To, tip, target) {
			one := state{commit: move.To, isDropped: !amended[move.To], isRebased: rebased[move.To]}
			work := graph.Only([]string{one.commit}, []string{tip, target})
			isLeftOut := func(commit string) bool { return !rebased[commit] }
			one.isRebasedWhole = one.isRebased && !slices.ContainsFunc(work, isLeftOut)
			if startsAt(graph, h.fork, one.commit, target) {
				one.onFork = one.commit
			}
			h.states = append(h.states, one)
		}
	}
	listOwn(len(own))
	h.states = append(h.states, state{commit: tip, onFork: tip})
	return h, nil
}

// isFormerWork reports whether a commit has work of its own, and no commit of the target that tip lacks.
func isFormerWork(graph *gitcmd.Graph, commit, tip, target string) bool {
	hasWork := len(graph.Only([]string{commit}, []string{target})) > 0
	return hasWork && len(graph.Only([]string{graph.MergeBase(commit, target)}, []string{tip})) == 0
}

// startsAt reports whether a commit's work begins at fork. The merge base cannot tell: for a commit that forked
// before the loaded part of the history, the graph names the oldest commit that it has.
func startsAt(graph *gitcmd.Graph, fork, commit, target string) bool {
	steps := graph.FirstParentSteps(commit, target)
	return len(steps) > 0 && steps[0].From == fork
}

// amendedInto returns the commits, and those that git commit --amend has turned into one of them.
func amendedInto(commits []string, log gitdir.Reflog) map[string]bool {
	amended := lists.Set(commits)
	for _, move := range slices.Backward(log) {
		if amended[move.To] && strings.HasPrefix(move.Message, "commit (amend):") {
			amended[move.From] = true
		}
	}
	return amended
}

// rebasedInto returns the former commits that a rebase has copied to one of own.
// An amend before or after the rebase does not break that chain.
func (p *prover) rebasedInto(ctx context.Context, own, former []string, log gitdir.Reflog) (map[string]bool, error) {
	isRebase := func(move gitdir.ReflogEntry) bool {
		return move.ReplayedCommits() || strings.HasPrefix(move.Message, "sync ")
	}
	if !slices.ContainsFunc(log, isRebase) {
		return nil, nil
	}
	commits, err := p.git().AuthoredAt(ctx, slices.Concat(own, former)...)
	livesOn := amendedInto(own, log)
	var copied []string
	for _, alike := range byStamp(commits) {
		if slices.ContainsFunc(alike, func(one gitcmd.Authored) bool { return livesOn[one.ID] }) {
			for _, one := range alike {
				copied = append(copied, one.ID)
			}
		}
	}
	return amendedInto(copied, log), err
}

// reflog returns the moves that led to a landing's tip: those of each branch that is there, or of a detached HEAD.
func (p *prover) reflog(ctx context.Context, landing Landing) (log gitdir.Reflog, err error) {
	if landing.DetachedIn != "" {
		return gitcmd.InGitDir(landing.DetachedIn).Reflog(ctx, "HEAD")
	}
	if p.branches == nil {
		if p.branches, err = p.git().Refs(ctx, "refs/heads/"); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.branches)) {
		if p.branches[name].ID != landing.Tip {
			continue
		}
		moves, err := gitcmd.InGitDir(p.repo.CommonDir).Reflog(ctx, name)
		if err != nil {
			return nil, err
		}
		log = append(log, moves...)
	}
	return log, nil
}

// ownSteps are the changes from each state to the next.
func (h history) ownSteps() []gitcmd.Step {
	var steps []gitcmd.Step
	from := h.fork
	for _, one := range h.states {
		steps = append(steps, gitcmd.Step{From: from, To: one.onFork})
		from = one.onFork
	}
	return steps
}

func (h *history) readChanges(ctx context.Context, g gitcmd.Git) (err error) {
	steps := slices.Concat(h.mainline, h.ownSteps())
	for _, one := range h.states {
		steps = append(steps, gitcmd.Step{From: h.fork, To: one.onFork})
	}
	h.changed, err = g.ChangedPaths(ctx, steps)
	h.touched = map[string]bool{}
	for _, one := range h.states {
		maps.Copy(h.touched, lists.Set(h.files(one)))
	}
	return err
}

// files lists the files in which a state differs from the fork.
func (h history) files(s state) []string {
	return h.changed[gitcmd.Step{From: h.fork, To: s.onFork}].Files
}

// changesEachFileOnce is true of work that cannot have taken anything back.
func (h history) changesEachFileOnce() bool {
	changes := 0
	for _, step := range h.ownSteps() {
		changes += len(h.changed[step].Files)
	}
	return changes == len(h.touched)
}

func (h history) sharesFileWithTip(s state) bool {
	return len(lists.Among(h.files(s), h.files(h.tip()))) > 0
}

func (h history) tip() state { return h.states[len(h.states)-1] }

// isTouchedBy reports whether one of these commits of the target may change a file of the work.
func (h history) isTouchedBy(commits []string) bool {
	isAsked := lists.Set(commits)
	touches := func(step gitcmd.Step) bool { return isAsked[step.To] && h.meets(step) }
	return h.isCut || slices.ContainsFunc(h.mainline, touches)
}

// meets reports whether a step of the mainline changes a file of the work.
func (h history) meets(step gitcmd.Step) bool {
	return slices.ContainsFunc(h.changed[step].Files, func(file string) bool { return h.touched[file] })
}

// position returns where a commit of the target is in the mainline, or the mainline's length if it lies beyond.
func (h history) position(commit string) int {
	if at := slices.IndexFunc(h.mainline, func(step gitcmd.Step) bool { return step.To == commit }); at >= 0 {
		return at
	}
	return len(h.mainline)
}

// candidates lists, oldest first, the commits of the target from a position on that may have taken a state in.
func (h history) candidates(s state, from int, holder string) []string {
	first := couldHold(h.files(s), h.mainline, h.changed)
	if len(first) == 0 && len(h.files(s)) > 0 && !h.isCut {
		return nil
	}
	if len(first) > 0 {
		from = max(from, h.position(first[0]))
	}
	var found []string
	for _, step := range h.mainline[from:] {
		if h.meets(step) && len(found) < maxCandidates || step.To == holder {
			found = append(found, step.To)
		}
	}
	return lists.Distinct(append(found, h.target)...)
}
