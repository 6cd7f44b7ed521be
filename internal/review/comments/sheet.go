package comments

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// sheet is the text that the editor opens, with the place in the worktree that each line stands for.
type sheet struct {
	// Notes are the lines above the diff.
	Notes []string           `json:"notes"`
	Files []gitcmd.FilePatch `json:"files"`
}

// row is one line of a sheet.
type row struct {
	text string
	// file is nil in the notes, and hunk is nil outside a hunk.
	file *gitcmd.FilePatch
	hunk *gitcmd.Hunk
	// offset is the row's index among the hunk's lines.
	offset int
	// number is the line's number in the file, or 0 if the row is no line of a file.
	number    int
	isDeleted bool
	// isHeading marks the first row of a file or a hunk.
	isHeading bool
}

// newSheet spells out the control characters of a patch. An editor might turn one into a line break, and the rest of
// the line could then pass for a comment.
func newSheet(notes []string, files []gitcmd.FilePatch) sheet {
	for i := range files {
		file := &files[i]
		file.Path, file.From = phrase.Plain(file.Path), phrase.Plain(file.From)
		for _, part := range file.Parts {
			spellOut(part.Header)
			for j := range part.Hunks {
				hunk := &part.Hunks[j]
				hunk.Function = phrase.Plain(hunk.Function)
				hideUniformCR(hunk.Lines)
				spellOut(hunk.Lines)
			}
		}
	}
	return sheet{Notes: notes, Files: files}
}

// spellOut escapes every control character but the tab.
func spellOut(lines []string) {
	for i, line := range lines {
		pieces := phrase.EachPlain(strings.Split(line, "\t"))
		lines[i] = strings.Join(pieces, "\t")
	}
}

// hideUniformCR drops the CR from a hunk whose lines all end in CRLF. Mixed line ends stay visible.
func hideUniformCR(lines []string) {
	for i, line := range lines {
		lacksLineEnd := i+1 < len(lines) && isRemark(lines[i+1])
		if !strings.HasSuffix(line, "\r") && !isRemark(line) && !lacksLineEnd {
			return
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
	}
}

// isRemark recognises git's "\ No newline at end of file".
func isRemark(line string) bool { return strings.HasPrefix(line, `\`) }

// rows lays the sheet out.
func (s sheet) rows() (rows []row) {
	for _, note := range s.Notes {
		rows = append(rows, row{text: "# " + note})
	}
	for i := range s.Files {
		file := &s.Files[i]
		for _, part := range file.Parts {
			for j, line := range part.Header {
				rows = append(rows, row{text: line, file: file, isHeading: j == 0})
			}
			for j := range part.Hunks {
				rows = appendHunk(rows, file, &part.Hunks[j])
			}
		}
	}
	return rows
}

// appendHunk adds the file's name to the hunk's heading. No two headings are then alike, so a hunk can be recognised
// whatever is deleted around it.
func appendHunk(rows []row, file *gitcmd.FilePatch, hunk *gitcmd.Hunk) []row {
	heading := hunk.Range + " " + file.Path
	if hunk.Function != "" {
		heading = fmt.Sprintf("%s: %s", heading, hunk.Function)
	}
	rows = append(slices.Grow(rows, len(hunk.Lines)+1), row{text: heading, file: file, hunk: hunk, isHeading: true})
	oldNumber, newNumber := hunk.OldStart, hunk.NewStart
	for offset, line := range hunk.Lines {
		next := row{text: line, file: file, hunk: hunk, offset: offset, number: newNumber}
		switch line[0] {
		case ' ':
			oldNumber++
			newNumber++
		case '+':
			newNumber++
		case '-':
			next.number, next.isDeleted = oldNumber, true
			oldNumber++
		default: // a remark stands for the line above it
			above := rows[len(rows)-1]
			next.number, next.isDeleted, next.offset = above.number, above.isDeleted, above.offset
		}
		rows = append(rows, next)
	}
	return rows
}

func textOf(rows []row) []byte {
	var text []byte
	for _, row := range rows {
		text = append(append(text, row.text...), '\n')
	}
	return text
}
