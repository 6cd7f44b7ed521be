package gitcmd

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// MergeBase returns the best ancestor that a commit shares with any of the others, or "".
func (g Git) MergeBase(ctx context.Context, commit string, others ...string) (string, error) {
	if slices.Contains(others, commit) {
		return commit, nil
	}
	return g.find(ctx, append([]string{"merge-base", commit}, others...)...)
}

// Contains reports whether one of the tips reaches a commit.
func (g Git) Contains(ctx context.Context, commit string, tips ...string) (bool, error) {
	beyond, err := g.output(ctx, slices.Concat([]string{"rev-list", "-1", commit, "--not"}, tips, []string{"--"})...)
	return err == nil && beyond == "", err
}

// CountCommits counts the commits that tip reaches and without does not.
func (g Git) CountCommits(ctx context.Context, tip, without string) (int, error) {
	out, err := g.output(ctx, "rev-list", "--count", tip, "^"+without, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// Unheld returns the subjects of the commits that only the tips reach, and no tag, local branch or
// remote-tracking branch. Local branches that match a glob in except do not count.
func (g Git) Unheld(ctx context.Context, tips, except []string) (map[string]string, error) {
	// With --ignore-missing a broken ref holds nothing, and is no error.
	args := []string{"--stdin", "--ignore-missing", "--not"}
	for _, glob := range except {
		args = append(args, "--exclude="+glob)
	}
	return g.input("\n", tips...).subjects(ctx, append(args, "--branches", "--remotes", "--tags")...)
}

func (g Git) subjects(ctx context.Context, revisions ...string) (map[string]string, error) {
	lines, err := g.lines(ctx, append([]string{"rev-list", "--no-commit-header", "--format=%H %s"}, revisions...)...)
	subjects := make(map[string]string, len(lines))
	for _, line := range lines {
		id, subject, _ := strings.Cut(line, " ")
		subjects[id] = subject
	}
	return subjects, err
}

// HeldWithout reports whether a tag, one of the tips, or a branch other than the named one reaches a commit.
func (g Git) HeldWithout(ctx context.Context, commit, branch string, tips ...string) (bool, error) {
	return g.Contains(ctx, commit, append([]string{"--exclude=" + branch, "--branches", "--remotes", "--tags"}, tips...)...)
}

// HasDetachedCommits reports whether HEAD reaches a commit that no branch or tag does.
func (g Git) HasDetachedCommits(ctx context.Context) (bool, error) {
	first, err := g.output(ctx, "rev-list", "-1", "--ignore-missing", "HEAD", "--not", "--branches", "--tags", "--remotes")
	return first != "", err
}

// HasUnpushedCommits reports whether HEAD or a branch reaches a commit that no remote-tracking branch does.
func (g Git) HasUnpushedCommits(ctx context.Context) (bool, error) {
	first, err := g.output(ctx, "rev-list", "-1", "--ignore-missing", "HEAD", "--branches", "--not", "--remotes")
	return first != "", err
}

// RecentCommits lists the newest commits of the refs under a prefix.
func (g Git) RecentCommits(ctx context.Context, prefix string, most int) ([]string, error) {
	return g.lines(ctx, "rev-list", "--max-count="+strconv.Itoa(most), "--glob="+prefix+"*")
}

// ExistingCommits keeps the commits that are here. It starts no fetch in a partial clone.
func (g Git) ExistingCommits(ctx context.Context, ids []string) ([]string, error) {
	return g.input("\n", ids...).lines(ctx, "rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
}

// CheckConnected fails unless the repository has all that the commits need.
func (g Git) CheckConnected(ctx context.Context, commits ...string) error {
	args := []string{"rev-list", "--objects", "--quiet"}
	for _, commit := range commits {
		args = append(args, commit+"^{commit}")
	}
	return g.run(ctx, append(args, "--not", "--all", "--")...)
}

// HasHistory reports whether the repository has all that the commits need. In a partial clone it asks only for commits.
func (g Git) HasHistory(ctx context.Context, commits []string, isPartial bool) (bool, error) {
	if len(commits) == 0 {
		return true, nil
	}
	args := []string{"rev-list", "--quiet", "--stdin"}
	if !isPartial {
		args = append(args, "--objects")
	}
	// Stopping at the refs makes the walk quick. If it fails, walk again without them, so that a broken ref
	// is not taken for lost history.
	err := g.input("\n", commits...).run(ctx, append(args, "--not", "--branches", "--remotes", "--tags", "--glob=refs/agent-wt/", "--")...)
	if Failed(err) {
		err = g.input("\n", commits...).run(ctx, append(args, "--")...)
	}
	if Failed(err) && ctx.Err() == nil {
		return false, nil
	}
	return err == nil, err
}

// CommitsBeyond lists the commits that tip reaches and the others do not.
func (g Git) CommitsBeyond(ctx context.Context, tip string, others ...string) ([]string, error) {
	return g.lines(ctx, slices.Concat([]string{"rev-list", tip, "--not"}, others, []string{"--"})...)
}

// ContainsIfSet is Contains for one tip. It is false if either id is empty.
func (g Git) ContainsIfSet(ctx context.Context, commit, tip string) (bool, error) {
	if commit == "" || tip == "" {
		return false, nil
	}
	return g.Contains(ctx, commit, tip)
}
