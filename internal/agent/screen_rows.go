package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// frame has the characters with which clients draw the sides of a box.
const frame = "│┃"

// isPadding reports whether a character is a space or a part of a frame.
func isPadding(char rune) bool { return unicode.IsSpace(char) || strings.ContainsRune(frame, char) }

// style is how a character is drawn, as far as that tells us something.
type style struct {
	isDim, isInverse bool
	background       string
}

// apply returns the style after the parameters of an SGR sequence.
func (s style) apply(parameters string) style {
	for codes := strings.Split(parameters, ";"); len(codes) > 0; {
		length := 1
		switch code := codes[0]; {
		case code == "" || code == "0":
			s = style{}
		case code == "2" || code == "22":
			s.isDim = code == "2"
		case code == "7" || code == "27":
			s.isInverse = code == "7"
		case code == "38" || code == "48" || code == "58":
			length = 3 // a colour's number follows, or else its red, green and blue
			if len(codes) > 1 && codes[1] == "2" {
				length = 5
			}
			length = min(length, len(codes))
			if code == "48" {
				s.background = strings.Join(codes[:length], ";")
			}
		case len(code) == 2 && code[0] == '4' || len(code) == 3 && code[:2] == "10":
			s.background = code
		}
		codes = codes[length:]
	}
	return s
}

// cell is one character on the screen.
type cell struct {
	char rune
	style
}

type (
	row  []cell
	rows []row
)

var styleSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[([0-9;:]*)m`)
})

// parseRows splits a pane's text into rows. A style lasts beyond the end of a row.
func parseRows(styled string) rows {
	screen := rows{nil}
	var now style
	sequences := styleSequence().FindAllStringSubmatch(styled, -1)
	for i, text := range styleSequence().Split(styled, -1) {
		for _, char := range ansi.Strip(text) {
			if char == '\n' {
				screen = append(screen, nil)
			} else {
				screen[len(screen)-1] = append(screen[len(screen)-1], cell{char, now})
			}
		}
		if i < len(sequences) {
			now = now.apply(sequences[i][1])
		}
	}
	return screen
}

func (r row) String() string {
	chars := make([]rune, len(r))
	for i, cell := range r {
		chars[i] = cell.char
	}
	return string(chars)
}

// content is the row's text without its frame and margins.
func (r row) content() string {
	return strings.TrimFunc(r.String(), isPadding)
}

// typed is the row's content without a placeholder. A placeholder is dim, except where the cursor is on its first
// character.
func (r row) typed() string {
	var kept row
	for i, cell := range r {
		startsPlaceholder := cell.isInverse && i+1 < len(r) && r[i+1].isDim
		if !cell.isDim && !startsPlaceholder {
			kept = append(kept, cell)
		}
	}
	return kept.content()
}

// last returns the index of the last row whose content matches, or -1.
func (rs rows) last(pattern string) int {
	matches := regexp.MustCompile(pattern).MatchString
	for i, row := range slices.Backward(rs) {
		if matches(row.content()) {
			return i
		}
	}
	return -1
}

// lastAtEdge returns the index of the last row that matches with its margin, or -1.
// A conversation and a draft are indented, so they cannot imitate a row that starts at the screen's edge.
func (rs rows) lastAtEdge(pattern string) int {
	matches := regexp.MustCompile(pattern).MatchString
	for i, row := range slices.Backward(rs) {
		if matches(row.String()) {
			return i
		}
	}
	return -1
}

// has reports whether the content of a row matches the pattern.
func (rs rows) has(pattern string) bool { return rs.last(pattern) >= 0 }

// text joins the content of the rows that have any.
func (rs rows) text() string {
	var lines []string
	for _, row := range rs {
		if content := row.content(); strings.Trim(content, "─╌╭╮╰╯") != "" {
			lines = append(lines, content)
		}
	}
	return strings.Join(lines, "\n")
}

// above returns up to count rows that come before the row at.
func (rs rows) above(at, count int) rows { return rs[max(at-count, 0):at] }

// cut returns the rows without what stands to the right of a width.
func (rs rows) cut(width int) rows {
	narrow := make(rows, len(rs))
	for i, row := range rs {
		narrow[i] = row[:len([]rune(ansi.Truncate(row.String(), width, "")))]
	}
	return narrow
}

// width is the number of columns up to the end of the last text in the row.
func (r row) width(text string) int {
	line := r.String()
	return ansi.StringWidth(line[:max(strings.LastIndex(line, text), 0)] + text)
}
