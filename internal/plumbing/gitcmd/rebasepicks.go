package gitcmd

import (
	"context"
	"strings"
)

// RebasePick is a commit that a rebase replays. Parent is "" for a root commit.
type RebasePick struct{ Commit, Parent string }

// RebasePicks lists what git rebase would replay of head, in order.
func (g Git) RebasePicks(ctx context.Context, upstream, head string) (picks []RebasePick, err error) {
	lines, err := g.lines(ctx, "rev-list", "--reverse", "--topo-order", "--no-merges", "--cherry-pick", "--right-only",
		"--no-commit-header", "--format=%H %P", upstream+"..."+head, "--")
	for _, line := range lines {
		commit, parent, _ := strings.Cut(line, " ")
		picks = append(picks, RebasePick{Commit: commit, Parent: parent})
	}
	return picks, err
}
