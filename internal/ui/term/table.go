package term

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
	xterm "golang.org/x/term"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Cell is one field of a table.
type Cell struct {
	Text  string
	Style Style
}

// Cells is a row in one style.
func Cells(with Style, texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i] = Cell{text, with}
	}
	return row
}

// Table aligns rows, and leaves out the columns that are empty below the first skip rows.
func (s *Stream) Table(skip int, rows [][]Cell) {
	s.printTable(rows, columnWidths(rows, skip))
}

// FittedTable has a heading, and fits the terminal. The expendable columns and
// the last are narrowed first, then the expendable ones go, and then the first is narrowed.
func (s *Stream) FittedTable(rows [][]Cell, expendable ...int) {
	wanted := columnWidths(rows, 1)
	limit := s.width()
	widths := slices.Clone(wanted)
	last := len(wanted) - 1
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

func columnWidths(rows [][]Cell, skip int) []int {
	var widths []int
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		width := 0
		if slices.ContainsFunc(rows[skip:], func(row []Cell) bool { return row[column].Text != "" }) {
			for _, row := range rows {
				width = max(width, runewidth.StringWidth(phrase.Plain(row[column].Text)))
			}
		}
		widths = append(widths, width)
	}
	return widths
}

func (s *Stream) printTable(rows [][]Cell, widths []int) {
	var table strings.Builder
	for _, row := range rows {
		pad := 0
		for column, c := range row {
			if widths[column] == 0 {
				continue
			}
			text := runewidth.Truncate(phrase.Plain(c.Text), widths[column], "…")
			if text != "" {
				table.WriteString(strings.Repeat(" ", pad) + s.Paint(c.Style, text))
				pad = 0
			}
			pad += widths[column] - runewidth.StringWidth(text) + 2
		}
		table.WriteByte('\n')
	}
	s.Raw(table.String())
}

// width is the terminal's, or that of COLUMNS, which watch sets. It is 0 for no limit.
func (s *Stream) width() int {
	if columns, _, err := xterm.GetSize(int(s.File.Fd())); err == nil && columns > 0 {
		return columns
	}
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return max(columns, 0)
}
