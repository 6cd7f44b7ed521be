package gitcmd

import (
	"context"
	"slices"
	"strings"
)

// EditedInMerge lists the files in which a merge commit differs from all of its parents.
func (g Git) EditedInMerge(ctx context.Context, commit string) ([]string, error) {
	return g.withoutIndex().fields(ctx,
		"diff-tree", "-c", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames", commit, "--")
}

// Marker is a line that opens or closes a conflict, with its label.
type Marker struct{ Path, Line string }

// CountMarkers counts how often each marker occurs in some text files of a commit or a tree.
func (g Git) CountMarkers(ctx context.Context, tree string, paths []string) (map[Marker]int, error) {
	grep := []string{
		"grep", "-z", "-I", "--no-color", "--no-line-number", "--no-column", "--full-name", "--no-recurse-submodules",
		"--extended-regexp", "-e", "^(<{7,}|>{7,}) ", tree, "--",
	}
	counts := map[Marker]int{}
	for some := range slices.Chunk(paths, pathsPerCall) {
		out, err := g.env("GIT_LITERAL_PATHSPECS=1").find(ctx, slices.Concat(grep, some)...)
		if err != nil {
			return nil, err
		}
		for out != "" { // each entry is TREE:PATH, a NUL, the line and a newline
			name, rest, _ := strings.Cut(out, "\x00")
			line, rest, _ := strings.Cut(rest, "\n")
			counts[Marker{Path: strings.TrimPrefix(name, tree+":"), Line: strings.TrimSpace(line)}]++
			out = rest
		}
	}
	return counts, nil
}
