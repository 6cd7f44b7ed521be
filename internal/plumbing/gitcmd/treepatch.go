package gitcmd

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// FilePatch is what git diff prints for one file.
type FilePatch struct {
	NameStatus
	// Parts has two elements for a path that has changed its type, as from a file to a link, and otherwise one.
	Parts []PatchPart
}

// PatchPart begins with a "diff --git" line. A binary file, or a change of name or mode alone, has no hunks.
type PatchPart struct {
	Header []string
	Hunks  []Hunk
}

// Hunk is a run of changed lines, with their context.
type Hunk struct {
	// Range is the start of the hunk's first line, such as "@@ -1,3 +1,4 @@". Function is the rest of that line.
	Range, Function string
	// OldStart and NewStart are the numbers of the first line on each side.
	OldStart, NewStart int
	// Lines each begin with a space, +, - or a backslash.
	Lines []string
}

// TreePatch compares two trees. The form of the result does not depend on the user's settings.
func (g Git) TreePatch(ctx context.Context, from, to string) ([]FilePatch, error) {
	g = g.env("GIT_DIFF_OPTS=").config("core.quotePath=false", "diff.suppressBlankEmpty=false")
	out, err := g.output(ctx, "diff-tree", "-r", "-z", "--raw", "--patch", "--unified=3", "--inter-hunk-context=0",
		"--find-renames", "-l1000", "--indent-heuristic", "-O"+os.DevNull, "--no-color", "--no-ext-diff",
		"--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", "--ignore-submodules=none",
		from, to, "--")
	if err != nil || out == "" {
		return nil, err
	}
	list, patch, _ := strings.Cut(out, "\x00\x00")
	files := parseRawWithRenames(strings.Split(list, "\x00"))
	parts, err := parsePatch(patch)
	if err != nil {
		return nil, err
	}
	for i := range files {
		count := 1
		if files[i].Status == "T" {
			count = 2
		}
		if len(parts) < count {
			return nil, fmt.Errorf("git diff-tree printed no patch for %s", files[i].Path)
		}
		files[i].Parts, parts = parts[:count], parts[count:]
	}
	return files, nil
}

// parseRawWithRenames reads git's raw format with -z.
func parseRawWithRenames(fields []string) (files []FilePatch) {
	for len(fields) >= 2 {
		status := fields[0][strings.LastIndexByte(fields[0], ' ')+1:][:1]
		file := NameStatus{Status: status, Path: fields[1]}
		fields = fields[2:]
		if status == "R" {
			file.From, file.Path = file.Path, fields[0]
			fields = fields[1:]
		}
		files = append(files, FilePatch{NameStatus: file})
	}
	return files
}

func parsePatch(patch string) (parts []PatchPart, err error) {
	for line := range strings.SplitSeq(patch, "\n") {
		if len(parts) == 0 || strings.HasPrefix(line, "diff --git ") {
			parts = append(parts, PatchPart{})
		}
		switch part := &parts[len(parts)-1]; {
		case strings.HasPrefix(line, "@@ "):
			hunk, err := parseHunkHeader(line)
			if err != nil {
				return nil, err
			}
			part.Hunks = append(part.Hunks, hunk)
		case len(part.Hunks) == 0:
			part.Header = append(part.Header, line)
		default:
			hunk := &part.Hunks[len(part.Hunks)-1]
			hunk.Lines = append(hunk.Lines, line)
		}
	}
	return parts, nil
}

// parseHunkHeader reads "@@ -OLD,COUNT +NEW,COUNT @@ FUNCTION". Git leaves out a count of 1.
func parseHunkHeader(line string) (Hunk, error) {
	ranges, function, _ := strings.Cut(strings.TrimPrefix(line, "@@ -"), " @@")
	oldRange, newRange, _ := strings.Cut(ranges, " +")
	oldText, _, _ := strings.Cut(oldRange, ",")
	newText, _, _ := strings.Cut(newRange, ",")
	oldStart, oldErr := strconv.Atoi(oldText)
	newStart, newErr := strconv.Atoi(newText)
	if oldErr != nil || newErr != nil {
		return Hunk{}, fmt.Errorf("git diff-tree printed a hunk that begins with %q", line)
	}
	function = strings.TrimSpace(function)
	return Hunk{Range: "@@ -" + ranges + " @@", Function: function, OldStart: oldStart, NewStart: newStart}, nil
}
