package gitcmd

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// EditedInMerge lists the files in which a merge commit differs from all of its parents.
func (g Git) EditedInMerge(ctx context.Context, commit string) ([]string, error) {
	return g.withoutIndex().fields(ctx,
		"diff-tree", "-c", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames", commit, "--")
}

// Marker is a line that opens or closes a conflict, with its label.
type Marker struct{ Path, Line string }

// replayMarker matches the line with which a rebase, a cherry-pick or a revert closes a conflict, such as
// ">>>>>>> 1a2b3c4 (Subject)". Both git and Go read the pattern.
const replayMarker = `^>{7,} (parent of )?([0-9a-f]{4,64}) \(`

var replayMarkerPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(replayMarker) })

// Replayed returns the abbreviated id of the commit that the marker names, or "".
func (m Marker) Replayed() string {
	if match := replayMarkerPattern().FindStringSubmatch(m.Line); match != nil {
		return match[2]
	}
	return ""
}

// IsAbout reports whether the marker stands in that file. In a renamed file, git's label ends with the other path.
func (m Marker) IsAbout(path string) bool {
	return m.Path == path || strings.HasSuffix(m.Line, "):"+path)
}

// ReplayMarkersDiffer lists the text files of the tree to that have gained or lost a marker which names a commit.
func (g Git) ReplayMarkersDiffer(ctx context.Context, from, to string) ([]string, error) {
	changed, err := g.withoutIndex().rawDiff(ctx, "diff-tree", "--diff-filter=d", "-G"+replayMarker, from, to, "--")
	return Paths(changed), err
}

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
