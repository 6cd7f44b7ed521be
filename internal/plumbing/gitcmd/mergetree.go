package gitcmd

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
)

// MergeResult is the outcome of merging two commits without a checkout.
type MergeResult struct {
	Tree string
	// Clean is false for any conflict, also one that names no file.
	Clean     bool
	Conflicts []string
	Err       error
}

// MergePair is two commits to merge.
type MergePair struct{ Ours, Theirs string }

var mergeTreeArgs = []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"}

// MergeTree merges two commits as git merge would.
func (g Git) MergeTree(ctx context.Context, pair MergePair) MergeResult {
	fields, err := g.fields(ctx, slices.Concat(mergeTreeArgs, []string{pair.Ours, pair.Theirs})...)
	if len(fields) == 0 || err != nil && !git.Exited(err, 1) {
		return MergeResult{Err: errors.Join(errors.New("git could not merge the commits"), err)}
	}
	return parseMerge(pair, err == nil, fields)
}

// MergeTrees merges many pairs, with one process where it can.
func (g Git) MergeTrees(ctx context.Context, pairs []MergePair) []MergeResult {
	input := make([]string, len(pairs))
	for i, pair := range pairs {
		input[i] = pair.Ours + " " + pair.Theirs
	}
	out, err := g.input("\n", input...).output(ctx, slices.Concat(mergeTreeArgs, []string{"--stdin"})...)
	answers := strings.Split(strings.TrimSuffix(out, "\x00\x00"), "\x00\x00")
	results := make([]MergeResult, len(pairs))
	for i, pair := range pairs {
		// Merge one by one: git 2.38 has no --stdin, and in later versions one failure ends the whole batch.
		if err != nil || len(answers) != len(pairs) {
			results[i] = g.MergeTree(ctx, pair)
		} else {
			clean, rest, _ := strings.Cut(answers[i], "\x00")
			results[i] = parseMerge(pair, clean == "1", strings.Split(rest, "\x00"))
		}
	}
	return results
}

// parseMerge reads the output of git merge-tree: the tree, then the conflicting files. It strips the ~COMMIT
// that git adds to a file which is in a directory's way.
func parseMerge(pair MergePair, clean bool, fields []string) MergeResult {
	conflicts := []string{}
	for _, file := range fields[1:] {
		conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(file, "~"+pair.Ours), "~"+pair.Theirs))
	}
	slices.Sort(conflicts)
	return MergeResult{Tree: fields[0], Clean: clean, Conflicts: slices.Compact(conflicts)}
}

// WithoutMergeDrivers makes each merge driver report a conflict. A driver such as merge=ours could otherwise
// drop a change, and call the merge clean.
func (g Git) WithoutMergeDrivers(config git.Config) Git {
	for _, driver := range append(config.Subsections("merge", "driver"), "union") {
		g = g.config("merge." + driver + ".driver=exit 1")
	}
	return g
}
