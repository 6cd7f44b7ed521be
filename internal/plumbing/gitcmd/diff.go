package gitcmd

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Step is the change from one commit to another.
type Step struct{ From, To string }

// Changed are the paths of a step. A rename has both of its names.
type Changed struct {
	Files []string
	// RemovedDirs are the directories that were removed entirely. Git may treat them as renamed.
	RemovedDirs []string
}

// ChangedPaths returns the paths that each step changed. It starts one process for all steps.
func (g Git) ChangedPaths(ctx context.Context, steps []Step) (map[Step]Changed, error) {
	changed := map[Step]Changed{}
	var asked []Step
	var input []string
	for _, step := range steps {
		if _, seen := changed[step]; !seen && step.From != step.To && step.From != "" {
			changed[step] = Changed{}
			asked = append(asked, step)
			input = append(input, step.To+" "+step.From)
		}
	}
	if len(asked) == 0 {
		return changed, nil
	}
	fields, err := g.withoutIndex().input("\n", input...).fields(ctx,
		"diff-tree", "--stdin", "--always", "-r", "-t", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
	for i, entries := range parseRawByCommit(fields) {
		var paths Changed
		for _, entry := range entries {
			if entry.OldMode == modeTree && entry.Mode == modeAbsent {
				paths.RemovedDirs = append(paths.RemovedDirs, entry.Path)
			} else if entry.Mode != modeTree {
				paths.Files = append(paths.Files, entry.Path)
			}
		}
		changed[asked[i]] = paths
	}
	return changed, err
}

// parseRawByCommit reads git's raw format with -z and without renames. Each commit id begins a group.
func parseRawByCommit(fields []string) (groups [][]Difference) {
	for at := 0; at < len(fields); at++ {
		about := strings.Fields(strings.TrimPrefix(fields[at], ":"))
		if len(about) != 5 || len(groups) == 0 {
			groups = append(groups, nil)
		}
		if len(about) == 5 && at+1 < len(fields) {
			at++
			difference := Difference{Entry{about[1], about[3], fields[at]}, about[0], about[2]}
			groups[len(groups)-1] = append(groups[len(groups)-1], difference)
		}
	}
	return groups
}

// rawDiff runs a plumbing diff command. revisions may end with pathspecs.
func (g Git) rawDiff(ctx context.Context, command string, revisions ...string) ([]Difference, error) {
	pinned := []string{command, "--raw", "-z", "-r", "--no-abbrev", "--no-renames"}
	fields, err := g.fields(ctx, append(pinned, revisions...)...)
	return slices.Concat(parseRawByCommit(fields)...), err
}

// DiffTrees compares two commits.
func (g Git) DiffTrees(ctx context.Context, from, to string) ([]Difference, error) {
	return g.withoutIndex().rawDiff(ctx, "diff-tree", "--ignore-submodules=none", from, to, "--")
}

// AttributesDiffer reports whether two commits differ in any .gitattributes.
func (g Git) AttributesDiffer(ctx context.Context, from, to string) (bool, error) {
	changed, err := g.withoutIndex().rawDiff(ctx, "diff-tree", from, to, "--", ":(top,glob)**/.gitattributes")
	return len(changed) > 0, err
}

// withoutIndex keeps diff-tree from first reading the whole index, which it does not need.
func (g Git) withoutIndex() Git {
	return g.WithIndex(filepath.Join(g.GitDir, "no-index"))
}

// Staged compares the index with a commit. Paths in conflict, and those of git add -N, are left out.
func (g Git) Staged(ctx context.Context, commit string) ([]Difference, error) {
	return g.rawDiff(ctx, "diff-index", "--cached", "--ita-invisible-in-index", "--ignore-submodules=none",
		"--diff-filter=u", commit, "--")
}

// Unmerged lists the paths that are in conflict.
func (g Git) Unmerged(ctx context.Context) ([]string, error) {
	unmerged, err := g.ReadOnly().rawDiff(ctx, "diff-index", "--cached", "--diff-filter=U", "HEAD", "--")
	return Paths(unmerged), err
}

// MayDiffer lists the tracked files that differ from a commit, or whose times have changed.
func (g Git) MayDiffer(ctx context.Context, commit string) ([]string, error) {
	differing, err := g.rawDiff(ctx, "diff-index", "--ignore-submodules", commit, "--")
	return Paths(differing), err
}

// Unstaged lists the files that differ from the index, or whose times have changed.
func (g Git) Unstaged(ctx context.Context) ([]string, error) {
	differing, err := g.rawDiff(ctx, "diff-files", "--ignore-submodules", "--")
	return Paths(differing), err
}

// HasStagedAt reports whether the index differs from a commit at or below one of the paths.
func (g Git) HasStagedAt(ctx context.Context, commit string, paths []string) (bool, error) {
	staged, err := g.fieldsByPath(ctx, paths, "diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", commit)
	return len(staged) > 0, err
}

// MayDifferAt is MayDiffer for some paths.
func (g Git) MayDifferAt(ctx context.Context, commit string, paths []string) (bool, error) {
	differing, err := g.fieldsByPath(ctx, paths, "diff-index", "--name-only", "-z", "--ignore-submodules=none", commit)
	return len(differing) > 0, err
}
