package comments

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Comment is a run of lines that begin with >, and what it is about.
type Comment struct {
	// File is nil for a comment on the work as a whole. From is the old name of a renamed file.
	File *string `json:"file"`
	From *string `json:"from"`
	// Line is nil for a comment on a whole file or hunk. For a deleted line, it is the number that the line had.
	Line    *int `json:"line"`
	Deleted bool `json:"deleted"`
	// Hunk is the hunk's heading, and its lines around the comment.
	Hunk *string `json:"hunk"`
	Text string  `json:"text"`

	// code is the line of the diff that the comment stands under.
	code string
}

// reading is what the user has written on a sheet.
type reading struct {
	comments []Comment
	// strays has the numbers of the lines that are neither comments nor the sheet's own.
	strays []int
	// unsure has the line numbers of the comments that fit several rows.
	unsure []int
	// isEmpty is set for a file that has only white space.
	isEmpty bool
}

// readSaved decodes the edited file. It refuses one that is far larger than the sheet was.
func readSaved(path string, sheetSize int) (string, error) {
	const growth = 4 // UTF-16 and CRLF can each double the size
	limit := int64(growth*sheetSize + disk.MaxText)
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", errTooLong()
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	text := string(data)
	if !strings.Contains(text, "\n") { // elsewhere, a lone CR is part of its line
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fault.New(fault.Usage, "line %d of the review is not UTF-8 text", i+1).Try("save it as UTF-8")
		}
	}
	return text, nil
}

// read finds the comments in a sheet's saved text.
func read(rows []row, saved string) (found reading) {
	found.isEmpty = strings.TrimSpace(saved) == ""
	lines := align(rows, saved)
	for i := 0; i < len(lines); i++ {
		first := lines[i]
		if first.kind == stray {
			found.strays = append(found.strays, first.number)
		}
		if first.kind != comment {
			continue
		}
		words := []string{withoutMark(first.text)}
		for ; i+1 < len(lines) && lines[i+1].kind == comment && lines[i+1].number == lines[i].number+1; i++ {
			words = append(words, withoutMark(lines[i+1].text))
		}
		text := strings.Trim(strings.Join(words, "\n"), "\n")
		if text == "" {
			continue
		}
		c := commentAt(rows, first.at)
		c.Text = text
		if first.at.first != first.at.last {
			found.unsure = append(found.unsure, first.number)
			if above := i - len(words); above >= 0 && lines[above].kind == shown {
				c.code = lines[above].text
			}
		}
		found.comments = append(found.comments, c)
	}
	return found
}

func withoutMark(line string) string {
	return strings.TrimPrefix(strings.TrimPrefix(trimStart(line), ">"), " ")
}

// commentAt works out what a comment is about. It names a line, a hunk or a file only if all the span's rows share it.
func commentAt(rows []row, at span) (c Comment) {
	if at.first < 0 {
		return c
	}
	first, last := rows[at.first], rows[at.last]
	if first.file == nil || first.file != last.file {
		return c
	}
	c.File, c.From = &first.file.Path, phrase.Known(first.file.From)
	if first.hunk == nil || first.hunk != last.hunk {
		return c
	}
	c.Hunk = new(excerpt(first))
	if at.first == at.last && first.number != 0 {
		c.Line, c.Deleted, c.code = &first.number, first.isDeleted, first.hunk.Lines[first.offset]
	}
	return c
}

// excerpt returns the part of a row's hunk that lies around the row.
func excerpt(at row) string {
	const around = 6
	from, to := max(at.offset-around, 0), min(at.offset+around+1, len(at.hunk.Lines))
	lines := []string{at.hunk.Range}
	if from > 0 {
		lines = append(lines, "...")
	}
	for _, line := range at.hunk.Lines[from:to] {
		lines = append(lines, shorten(line))
	}
	if to < len(at.hunk.Lines) {
		lines = append(lines, "...")
	}
	return strings.Join(lines, "\n")
}

// shorten cuts a line of code that is too long to be worth quoting. It cuts between words, because half of a secret
// could not be masked later.
func shorten(line string) string {
	const longest = 240
	if len(line) <= longest {
		return line
	}
	return line[:max(strings.LastIndexAny(line[:longest], " \t"), 1)] + "..."
}
