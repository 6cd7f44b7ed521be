package cli

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/agent-wt/git-agent-wt/internal/phrase"
)

// stream is stdout or stderr. Only raw lets a control character through.
type stream struct {
	file             *os.File
	terminal, colour bool
	failed           error
}

func newStream(file *os.File) *stream {
	terminal := term.IsTerminal(int(file.Fd()))
	return &stream{file: file, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (s *stream) paint(with style, text string) string {
	if !s.colour || with == plain || text == "" {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

func (s *stream) raw(text string) {
	if _, err := s.file.WriteString(text); err != nil {
		s.failed = err
	}
}

func (s *stream) line(format string, args ...any) {
	s.raw(phrase.Plain(fmt.Sprintf(format, args...)) + "\n")
}

// lines prints text of several lines.
func (s *stream) lines(text string) {
	for line := range strings.Lines(text) {
		s.line("%s", strings.TrimSuffix(line, "\n"))
	}
}

// path prints a path exactly, for a script, unless a terminal is reading.
func (s *stream) path(path string) {
	if s.terminal {
		path = phrase.Plain(path)
	}
	s.raw(path + "\n")
}

// labelled prints "label: text", and indents any further lines.
func (s *stream) labelled(label string, with style, text string) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = phrase.Plain(line)
	}
	s.raw(s.paint(with, label+":") + " " + strings.Join(lines, "\n  ") + "\n")
}

// width is the terminal's, or that of COLUMNS, which watch sets. It is 0 for no limit.
func (s *stream) width() int {
	if columns, _, err := term.GetSize(int(s.file.Fd())); err == nil && columns > 0 {
		return columns
	}
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return max(columns, 0)
}

type cell struct {
	text  string
	style style
}

func cells(with style, texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i] = cell{text, with}
	}
	return row
}

// table aligns rows, and leaves out the columns that are empty below the first skip rows.
func (s *stream) table(skip int, rows [][]cell) {
	s.printTable(rows, columnWidths(rows, skip))
}

// fittedTable has a heading, and fits the terminal. The expendable columns and
// the last are narrowed first, then the expendable ones go, and then the first is narrowed.
func (s *stream) fittedTable(rows [][]cell, expendable ...int) {
	wanted, limit := columnWidths(rows, 1), s.width()
	widths, last := slices.Clone(wanted), len(wanted)-1
	if limit == 0 {
		s.printTable(rows, widths)
		return
	}
	excess := func() int {
		total := -2
		for _, width := range widths {
			total += width + 2*min(width, 1)
		}
		return total - limit
	}
	// fit also gives a column back the room that has since come free.
	fit := func(column, least int) {
		widths[column] = min(max(widths[column]-excess(), least), wanted[column])
	}
	for _, column := range expendable {
		fit(column, 12)
	}
	fit(last, 24)
	for _, column := range expendable {
		if excess() > 0 {
			widths[column] = 0
		}
	}
	fit(0, 16)
	fit(last, 8)
	fit(0, 8)
	s.printTable(rows, widths)
}

func columnWidths(rows [][]cell, skip int) []int {
	var widths []int
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		width := 0
		if slices.ContainsFunc(rows[skip:], func(row []cell) bool { return row[column].text != "" }) {
			for _, row := range rows {
				width = max(width, runewidth.StringWidth(phrase.Plain(row[column].text)))
			}
		}
		widths = append(widths, width)
	}
	return widths
}

func (s *stream) printTable(rows [][]cell, widths []int) {
	var table strings.Builder
	for _, row := range rows {
		pad := 0
		for column, c := range row {
			if widths[column] == 0 {
				continue
			}
			text := runewidth.Truncate(phrase.Plain(c.text), widths[column], "…")
			if text != "" {
				table.WriteString(strings.Repeat(" ", pad) + s.paint(c.style, text))
				pad = 0
			}
			pad += widths[column] - runewidth.StringWidth(text) + 2
		}
		table.WriteByte('\n')
	}
	s.raw(table.String())
}
