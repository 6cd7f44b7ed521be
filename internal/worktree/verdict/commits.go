package verdict

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Commit is one commit, as messages name it.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// Commits are the facts about a worktree's history.
type Commits struct {
	// Unpushed are the worktree's own commits that no lasting ref holds, newest first.
	Unpushed []Commit
	// BranchHolds is whether the worktree's branch holds every unpushed commit.
	BranchHolds bool
	BranchTip   string
	// HeadHolds is whether HEAD holds every unpushed commit.
	HeadHolds bool
	// Target names the worktree's target branch. Unlanded counts the worktree's own commits that the target lacks.
	Target   string
	Unlanded int
	// TargetTip is the commit that a merge would build on, and PushedTip where its branch was last pushed to.
	TargetTip, PushedTip string
	// LandingTips are the tips of the branches in which its work would count as landed.
	LandingTips []string
	// BranchIsTarget is whether its branch is at the very commit of the default branch.
	BranchIsTarget bool
	// BranchLanded is whether all of its branch's own commits have landed.
	BranchLanded bool
	// PushesUnseen is whether a push may leave no tracking ref, as in a bare or single-branch clone.
	PushesUnseen bool
	// Landed is whether it has commits of its own, and all are in the target or default branch.
	Landed        *bool
	Ahead, Behind *int
}

// line holds one worktree's commits while the facts about them are gathered.
type line struct {
	workspace.Worktree
	head              string
	isDetached        bool
	tips              []string // HEAD and our branch: the agent may have switched
	targets, landings []string
	unlanded          []string
	out               *Commits
}

func (q Inquiry) gatherCommits(ctx context.Context, worktrees []workspace.Worktree, facts []Facts, note func(int, error)) {
	var lines []*line
	var positions []int
	for i, wt := range worktrees {
		if wt.Kind == store.KindGit {
			lines = append(lines, &line{Worktree: wt, head: facts[i].Head.Commit, isDetached: facts[i].Head.Branch == "", out: &facts[i].Commits})
			positions = append(positions, i)
		}
	}
	if len(lines) == 0 {
		return
	}
	if err := q.compareCommits(ctx, lines); err != nil && len(lines) == 1 {
		note(positions[0], err)
	} else if err != nil { // one broken worktree must not fail the others
		for i, one := range lines {
			note(positions[i], q.compareCommits(ctx, []*line{one}))
		}
	}
}

func (q Inquiry) compareCommits(ctx context.Context, lines []*line) error {
	c := q.Git().Unreplaced()
	var targets []string
	patterns := []string{"refs/heads/"}
	for _, l := range lines {
		targets = append(targets, l.Target)
		if q.Counts && l.Branch != "" {
			patterns = append(patterns, branch.PushedRef(q.Workspace, l.Record))
		}
	}
	refs, err := branch.LoadRefs(ctx, c, lists.Distinct(targets...), patterns...)
	if err != nil {
		return err
	}
	remote := branch.DefaultRemote(q.Workspace)
	ephemeral := q.Settings.GC.Ephemeral()
	var tips, bases []string
	moved, unbounded := false, false
	for _, l := range lines {
		*l.out = Commits{BranchTip: refs.Local(l.Branch), Landed: new(false)}
		l.tips = lists.Distinct(l.head)
		if hasDisposableBranch(l.Worktree, ephemeral) || l.head == "" {
			l.tips = lists.Distinct(l.head, l.out.BranchTip)
		}
		target := refs.TargetOf(remote, l.Line)
		l.out.Target = target.Name
		l.targets = target.Tips()
		l.out.TargetTip = cmp.Or(l.targets...)
		if q.Counts {
			l.out.PushedTip = cmp.Or(refs[branch.PushedRef(q.Workspace, l.Record)].ID, l.Published.Commit)
		}
		l.landings = refs.LandingTips(remote, l.Line)
		l.out.LandingTips = l.landings
		l.out.BranchIsTarget = slices.Contains(refs.Named(remote, l.Line, refs.Default(remote)).Tips(), l.out.BranchTip)
		moved = moved || slices.ContainsFunc(l.tips, func(tip string) bool { return tip != l.BaseCommit })
		tips = append(append(tips, l.tips...), l.landings...)
		bases = append(bases, l.BaseCommit)
		if len(l.landings) == 0 { // what lies below the graph counts as safe, so its base must bound it
			base, err := c.ResolveCommit(ctx, l.BaseCommit)
			if err != nil {
				return err
			}
			tips = append(tips, base)
			unbounded = unbounded || base == ""
		}
	}
	if !moved && !q.Counts {
		return nil
	}
	load := c.LoadGraph
	if unbounded {
		load = c.LoadWholeGraph
	}
	graph, err := load(ctx, tips, bases)
	if err != nil {
		return err
	}
	if err := q.findLanded(ctx, graph, lines); err != nil {
		return err
	}
	if !slices.ContainsFunc(lines, func(l *line) bool { return len(l.unlanded) > 0 }) {
		return nil
	}
	// Read the other worktrees only now, so that removing a landed worktree does not get slower with their number.
	holders, err := q.readHolders(refs)
	if err != nil {
		return err
	}
	if others := lists.Except(holders.namedCommits(), slices.Concat(tips, bases)); len(others) > 0 {
		if graph, err = load(ctx, tips, append(bases, others...)); err != nil {
			return err
		}
	}
	return q.findUnpushed(ctx, graph, lines, holders)
}

func (q Inquiry) findLanded(ctx context.Context, graph *gitcmd.Graph, lines []*line) error {
	var landings []branch.Landing
	for _, l := range lines {
		if len(l.targets) > 0 && l.head != "" {
			head := []string{l.head}
			l.out.Ahead = new(len(graph.Only(head, l.targets)))
			l.out.Behind = new(len(graph.Only(l.targets, head)))
		}
		for _, tip := range l.tips {
			if len(graph.Only([]string{tip}, append([]string{l.BaseCommit}, l.landings...))) > 0 {
				landing := branch.Landing{Tip: tip, Targets: l.landings}
				if l.isDetached && tip == l.head {
					landing.DetachedIn = l.GitDir
				}
				landings = append(landings, landing)
			}
		}
	}
	squashed, err := branch.Squashed(ctx, q.Repo, q.GitConfig, graph, landings)
	if err != nil {
		return err
	}
	for _, l := range lines {
		safe := append([]string{l.BaseCommit}, l.landings...)
		bySquash := false
		for i, landing := range landings {
			if squashed[i] && slices.Contains(l.tips, landing.Tip) && slices.Equal(landing.Targets, l.landings) {
				safe = append(safe, landing.Tip)
				bySquash = true
			}
		}
		l.out.BranchLanded = len(graph.Only([]string{l.out.BranchTip}, safe)) == 0 && slices.Contains(l.tips, l.out.BranchTip)
		l.unlanded = graph.Only(l.tips, safe)
		l.out.Unlanded = len(l.unlanded)
		if len(l.unlanded) == 0 {
			*l.out.Landed = bySquash || l.madeCommits(ctx, q.Git())
		}
	}
	return nil
}

// madeCommits reports whether commits were made in the worktree and are still in its history.
// A worktree that only caught up with its target, perhaps by dropping its own commits, has landed nothing.
func (l *line) madeCommits(ctx context.Context, c gitcmd.Git) bool {
	if l.BaseCommit == "" || !slices.ContainsFunc(l.tips, func(tip string) bool { return tip != l.BaseCommit }) {
		return false
	}
	if l.StartCommit != l.BaseCommit || l.GitDir == "" {
		return true
	}
	log, err := gitcmd.InGitDir(l.GitDir).Reflog(ctx, "HEAD")
	if err != nil || len(log) == 0 {
		return err == nil
	}
	made := map[string]bool{}
	for _, move := range log {
		// To release held work, sync steps back to a commit that may be the target's.
		if move.MadeCommit() && !strings.HasPrefix(move.Message, "sync: release") {
			made[move.To] = true
		}
	}
	wasMade := func(commit string) bool { return made[commit] }
	if len(made) == 0 || slices.ContainsFunc(l.tips, wasMade) {
		return len(made) > 0
	}
	return slices.ContainsFunc(l.tips, func(tip string) bool {
		history, _ := c.CommitsBeyond(ctx, tip, l.BaseCommit)
		return slices.ContainsFunc(history, wasMade)
	})
}

func (q Inquiry) findUnpushed(ctx context.Context, graph *gitcmd.Graph, lines []*line, holders branchHolders) error {
	var tips []string
	for _, l := range lines {
		if len(l.unlanded) > 0 {
			tips = append(tips, l.tips...)
		}
	}
	unheld, err := q.Git().Unreplaced().Unheld(ctx, tips, holders.disposable)
	if err != nil {
		return err
	}
	protectors := holders.protectors(graph)
	unseen := branch.LacksTrackingRefs(q.Workspace)
	for _, l := range lines {
		offBranch := lists.Set(graph.Only(l.tips, []string{l.out.BranchTip}))
		offHead := lists.Set(graph.Only(l.tips, []string{l.head}))
		l.out.BranchHolds = true
		l.out.HeadHolds = true
		l.out.PushesUnseen = unseen
		for _, id := range lists.Except(l.unlanded, l.onlyFetched(ctx, graph)) {
			protected := slices.ContainsFunc(protectors[id], func(name string) bool { return name != l.Name })
			if subject, ok := unheld[id]; ok && !protected {
				l.out.Unpushed = append(l.out.Unpushed, Commit{ID: id, Subject: subject})
				l.out.BranchHolds = l.out.BranchHolds && !offBranch[id]
				l.out.HeadHolds = l.out.HeadHolds && !offHead[id]
			}
		}
	}
	return nil
}

// onlyFetched lists the commits that came from a fetch, for a worktree in which no commit was made.
func (l *line) onlyFetched(ctx context.Context, graph *gitcmd.Graph) []string {
	if l.GitDir == "" || len(l.unlanded) == 0 {
		return nil
	}
	fetched := gitdir.FetchedCommits(l.GitDir)
	if len(fetched) == 0 {
		return nil
	}
	if log, err := gitcmd.InGitDir(l.GitDir).Reflog(ctx, "HEAD"); err != nil || !log.Complete() || log.LastMade() != "" {
		return nil
	}
	// Its own branch stays protected, since the fetch may have come from this very repository.
	return graph.Only(fetched, []string{l.out.BranchTip})
}
