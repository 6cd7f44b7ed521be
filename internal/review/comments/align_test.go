package comments

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// sheetOf gives each of the files a and b the same hunks, which start at lines 10, 110 and so on.
func sheetOf(hunks ...[]string) []row {
	var files []gitcmd.FilePatch
	for _, path := range []string{"a", "b"} {
		part := gitcmd.PatchPart{Header: []string{"diff --git a/" + path + " b/" + path, "index 1..2"}}
		for i, lines := range hunks {
			start := 100*i + 10
			part.Hunks = append(part.Hunks, gitcmd.Hunk{
				Range:    fmt.Sprintf("@@ -%d +%[1]d @@", start),
				OldStart: start, NewStart: start, Lines: slices.Clone(lines),
			})
		}
		name := gitcmd.NameStatus{Path: path}
		files = append(files, gitcmd.FilePatch{NameStatus: name, Parts: []gitcmd.PatchPart{part}})
	}
	return newSheet([]string{"note"}, files).rows()
}

func TestCommentsFindTheirLine(t *testing.T) {
	rows := sheetOf([]string{" one", " ", "-two", "+2", "+}", " > cited", "+}", " end"})
	const a, b = "@@ -10 +10 @@ a|", "@@ -10 +10 @@ b|"
	for name, c := range map[string]struct{ saved, want string }{
		"above everything":      {"> x|# note", "-:0 x"},
		"on a file":             {"diff --git a/b b/b|> x|index 1..2", "b:0 x"},
		"several lines":         {b + " one|> x|>|>  y", "b:10 x\n\n y"},
		"on a blank line":       {a + " one| |> x||-two", "a:11 x"},
		"stripped white space":  {a + " one||> x|-two", "a:11 x"},
		"between own blanks":    {a + " one||-two|+2||> x||+}", "a:12 x"},
		"indented by an editor": {a + " one| > x| |-two|+2|+}| > cited|+}| end", "a:10 x"},
		"under a changed line":  {a + " one| |-two|+zwei|> x|+}| > cited|+}| end", "a:12 x"},
		"hunks in a new order":  {b + "+2|> x|" + a + " end|> y", "b:12 x, a:16 y"},
		"a line that is twice":  {a + "+}|> x", "a:0 x"},
		"told by its neighbour": {a + " > cited|+}|> x", "a:15 x"},
		"no heading is left":    {"+2|> x", "-:0 x"},
		"content":               {a + " > cited", ""},
		"content, unindented":   {a + "+}|> cited|+}", ""},
		"content, changed":      {a + "+}| > cited twice|+}", ""},
		"content, said again":   {a + "+2|> cited|+}| > cited", "a:12 cited"},
		"only the mark":         {a + " one|>", ""},
		"nothing":               {"", ""},
	} {
		var got []string
		for _, each := range read(rows, strings.ReplaceAll(c.saved, "|", "\n")).comments {
			got = append(got, fmt.Sprintf("%s:%d %s", phrase.Or(each.File, "-"), phrase.Or(each.Line, 0), each.Text))
		}
		assert.Check(t, strings.Join(got, ", ") == c.want, "%s: got %q, want %q", name, got, c.want)
	}
}

// The sheets have few distinct lines, so that a line's text alone says little about its place.
func TestDeletingNeverMisplacesAComment(t *testing.T) {
	words := []string{" ", " }", "+}", "+", "-x", "+x", " > q", "+> q", "+y\r> z"}
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		hunks := make([][]string, 3)
		for i := range hunks {
			for range 1 + random.IntN(8) {
				hunks[i] = append(hunks[i], words[random.IntN(len(words))])
			}
		}
		rows := sheetOf(hunks...)
		deletesLines, strips := seed%2 == 0, seed%3 == 0
		var saved []string
		var want []row
		isDeleted := false
		for _, row := range rows {
			if row.isHeading {
				isDeleted = random.IntN(3) == 0
			}
			if isDeleted || deletesLines && !row.isHeading && random.IntN(4) == 0 {
				continue
			}
			if strips {
				row.text = trimEnd(row.text)
			}
			saved = append(saved, row.text)
			if row.number > 0 && random.IntN(4) == 0 {
				saved, want = append(saved, "> remark"), append(want, row)
			}
		}
		text := strings.Join(saved, "\n") + "\n"
		got := read(rows, text).comments
		assert.Equal(t, len(got), len(want), "seed %d:\n%s", seed, text)
		for i, c := range got {
			assert.Equal(t, phrase.Or(c.File, ""), want[i].file.Path, "seed %d:\n%s", seed, text)
			if c.Line != nil || !deletesLines {
				assert.Equal(t, phrase.Or(c.Line, 0), want[i].number, "seed %d:\n%s\n%s", seed, text, textOf(rows))
				assert.Equal(t, c.Deleted, want[i].isDeleted, "seed %d:\n%s", seed, text)
			}
		}
	}
}
