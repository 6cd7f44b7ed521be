package gitcmd

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// IndexChanges returns the entries that turn a commit's index into this one, and the paths of git add -N.
func (g Git) IndexChanges(ctx context.Context, commit string) (entries []StagedEntry, intended []string, err error) {
	all, err := g.rawDiff(ctx, "diff-index", "--cached", "--ignore-submodules=none", commit, "--")
	if err != nil || len(all) == 0 {
		return nil, nil, err
	}
	staged, err := g.Staged(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	for _, one := range staged {
		entries = append(entries, StagedEntry{Entry: one.Entry})
	}
	if slices.Equal(all, staged) {
		return entries, nil, nil
	}
	conflicts, err := g.fields(ctx, "ls-files", "-z", "--unmerged")
	var unmerged []string
	for _, field := range conflicts {
		about, path, _ := strings.Cut(field, "\t")
		if !slices.Contains(unmerged[max(len(unmerged)-1, 0):], path) {
			unmerged = append(unmerged, path)
			entries = append(entries, StagedEntry{Entry: Removal(path, len(commit))})
		}
		words := strings.Fields(about)
		stage, _ := strconv.Atoi(words[2])
		entries = append(entries, StagedEntry{Entry{words[0], words[1], path}, stage})
	}
	settled := map[Difference]bool{}
	for _, one := range staged {
		settled[one] = true
	}
	others := slices.DeleteFunc(all, func(one Difference) bool { return settled[one] })
	return entries, lists.Except(Paths(others), unmerged), err
}

// SetStagedEntries is SetEntries for entries of any stage.
func (g Git) SetStagedEntries(ctx context.Context, entries []StagedEntry) error {
	lines := make([]string, len(entries))
	for i, entry := range entries {
		lines[i] = fmt.Sprintf("%s %s %d\t%s", entry.Mode, entry.ID, entry.Stage, entry.Path)
	}
	return g.updateIndex(ctx, lines, "--index-info")
}

// AddIntended does git add -N.
func (g Git) AddIntended(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	g = g.WithoutHooks().env("GIT_LITERAL_PATHSPECS=1").input("\x00", paths...)
	return g.run(ctx, "add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// SetMarks sets or clears assume-unchanged on some paths, and skip-worktree on others.
func (g Git) SetMarks(ctx context.Context, assumed, skipped []string, set bool) error {
	prefix := "--no-"
	if set {
		prefix = "--"
	}
	if err := g.updateIndex(ctx, assumed, prefix+"assume-unchanged", "--stdin"); err != nil {
		return err
	}
	return g.updateIndex(ctx, skipped, prefix+"skip-worktree", "--stdin")
}

func (g Git) updateIndex(ctx context.Context, items []string, args ...string) error {
	if len(items) == 0 {
		return nil
	}
	return g.WithoutHooks().input("\x00", items...).run(ctx, append([]string{"update-index", "-z"}, args...)...)
}
