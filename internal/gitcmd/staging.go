package gitcmd

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/lists"
)

// StagedEntry is an entry of the index. Its stage is not 0 in a conflict.
type StagedEntry struct {
	Entry
	Stage int
}

// Removal is the entry that takes a path out of an index.
func Removal(path string, idLength int) Entry {
	return Entry{modeAbsent, strings.Repeat("0", idLength), path}
}

// IsRemoval reports whether the entry stands for no file.
func (e Entry) IsRemoval() bool { return e.Mode == modeAbsent }

// Old is the older side of a difference.
func (d Difference) Old() Entry { return Entry{d.OldMode, d.OldID, d.Path} }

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

// TreeEntries returns, by path, the files that a commit has at or below paths.
func (g Git) TreeEntries(ctx context.Context, commit string, paths []string) (map[string]Entry, error) {
	fields, err := g.fieldsByPath(ctx, paths, "ls-tree", "-r", "-z", "--full-tree", commit)
	entries := make(map[string]Entry, len(fields))
	for _, field := range fields {
		about, path, _ := strings.Cut(field, "\t")
		words := strings.Fields(about)
		entries[path] = Entry{words[0], words[2], path}
	}
	return entries, err
}

// ReapplyCone takes the unchanged files outside a sparse checkout's cone away again.
func (g Git) ReapplyCone(ctx context.Context) error {
	return g.WithoutHooks().run(ctx, "sparse-checkout", "reapply")
}

// QuitOperation forgets a paused operation, and leaves HEAD, the index and the files alone. A bisect stays.
func (g Git) QuitOperation(ctx context.Context, name string) error {
	if name == "bisect" {
		return nil
	}
	command, _, _ := strings.Cut(strings.TrimPrefix(name, "git "), " ")
	return g.WithoutHooks().run(ctx, command, "--quit")
}

// SetRef points a ref at a commit, wherever it was, and logs why.
func (g Git) SetRef(ctx context.Context, ref, to, reason string) error {
	return g.run(ctx, "update-ref", "--no-deref", "-m", reason, ref, to)
}
