package gitcmd

import (
	"context"
	"slices"
	"strings"
)

// Authored is a commit, with what a rebase or a cherry-pick keeps of it.
type Authored struct {
	ID      string
	Parents []string
	// Stamp is the author's address, the author date and the subject.
	Stamp string
}

// IsMerge reports whether the commit has several parents.
func (a Authored) IsMerge() bool { return len(a.Parents) > 1 }

// AuthoredBeyond lists the commits that the tips reach and the others do not, each after its parents.
func (g Git) AuthoredBeyond(ctx context.Context, tips []string, others ...string) ([]Authored, error) {
	return g.authored(ctx, slices.Concat([]string{"--topo-order", "--reverse"}, tips, []string{"--not"}, others))
}

// AuthoredAt reads the given commits, and leaves out those that were pruned.
func (g Git) AuthoredAt(ctx context.Context, commits ...string) ([]Authored, error) {
	return g.authored(ctx, append([]string{"--no-walk", "--ignore-missing"}, commits...))
}

func (g Git) authored(ctx context.Context, revisions []string) ([]Authored, error) {
	format := []string{"rev-list", "--no-commit-header", "--encoding=UTF-8", "--format=%H %P%x00%ae %at %s"}
	lines, err := g.lines(ctx, slices.Concat(format, revisions, []string{"--"})...)
	var commits []Authored
	for _, line := range lines {
		family, stamp, _ := strings.Cut(line, "\x00")
		if ids := strings.Fields(family); len(ids) > 0 {
			commits = append(commits, Authored{ID: ids[0], Parents: ids[1:], Stamp: stamp})
		}
	}
	return commits, err
}
