package branch

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// marksOf returns, for each commit, the marks by which a rebased or cherry-picked copy of it is known.
func marksOf(ctx context.Context, g gitcmd.Git, commits []string) (map[string][]string, error) {
	traits, err := g.Unreplaced().TraitsOf(ctx, commits)
	marks := map[string][]string{}
	for id, one := range traits {
		marks[id] = lists.Distinct(one.Authorship, one.Patch)
	}
	return marks, err
}

// strangersMarks is marksOf without the marks of the user's own branches, whose commits a pull request may have copied.
func strangersMarks(
	ctx context.Context, g gitcmd.Git, commits, ownTips []string, remote string,
) (map[string][]string, error) {
	var own []string
	for _, tip := range ownTips {
		unpushed, err := g.CommitsBeyond(ctx, tip, "--remotes="+remote)
		if err != nil {
			return nil, err
		}
		own = append(own, unpushed...)
	}
	marks, err := marksOf(ctx, g, lists.Distinct(slices.Concat(commits, own)...))
	var ownMarks []string
	for _, id := range own {
		ownMarks = append(ownMarks, marks[id]...)
	}
	strangers := map[string][]string{}
	for _, id := range commits {
		strangers[id] = lists.Except(marks[id], ownMarks)
	}
	return strangers, err
}

// pullCopiedIn returns the number of a pull request that has the original of one of the commits, or 0.
func pullCopiedIn(ctx context.Context, g gitcmd.Git, pulls []*store.Pull, commits []string) (int, error) {
	asked := slices.Clone(commits)
	for _, pull := range pulls {
		for _, id := range pull.Commits {
			if _, isStored := pull.Marks[id]; !isStored { // earlier releases stored none
				asked = append(asked, id)
			}
		}
	}
	marks, err := marksOf(ctx, g, asked)
	if err != nil {
		return 0, err
	}
	for _, pull := range pulls {
		var wanted []string
		for _, id := range pull.Commits {
			wanted = append(wanted, pull.Marks[id]...)
			wanted = append(wanted, marks[id]...)
		}
		isWanted := lists.Set(wanted)
		for _, id := range lists.Except(commits, pull.Trusted) {
			if slices.ContainsFunc(marks[id], func(mark string) bool { return isWanted[mark] }) {
				return pull.Number, nil
			}
		}
	}
	return 0, nil
}
