package comments

import (
	"slices"
	"strings"
	"unicode"
)

// This file finds the row that each comment stands under. The user may have deleted, moved or changed any part of
// the sheet, so line numbers in the saved file mean nothing. Lines are recognised by their text instead. Where the
// text fits several rows, a comment gets the span of them all, and none is picked by a guess.

// span is the rows from first to last.
type span struct{ first, last int }

// kind says what a saved line is.
type kind int

const (
	// shown is a row of the sheet, other than a blank one.
	shown kind = iota
	// blank may be a blank row whose space the editor has stripped, or the user's own.
	blank
	comment
	// stray is a row that was changed, or other text that the user added.
	stray
)

// savedLine is one line of the file as the editor left it, without white space at its end.
type savedLine struct {
	text string
	// number counts from 1.
	number int
	kind   kind
	// at has the rows that a shown line may be, or that a comment may be about.
	at span
}

// aligner compares saved lines with the rows of a sheet.
type aligner struct {
	rows []row
	// places lists the rows that have each text, in order.
	places map[string][]int
}

func trimEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }
func trimStart(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
}
func looksLikeComment(text string) bool { return strings.HasPrefix(trimStart(text), ">") }

// align gives each line of the saved text its kind and its place.
func align(rows []row, saved string) []savedLine {
	a := aligner{rows: rows, places: map[string][]int{}}
	for i, row := range rows {
		text := trimEnd(row.text)
		a.places[text] = append(a.places[text], i)
	}
	lines := splitLines(saved)

	// Each heading that is left begins a section. starts maps its row to its index in lines.
	starts := map[int]int{}
	var headings []int
	for i, line := range lines {
		if places := a.places[line.text]; len(places) == 1 && rows[places[0]].isHeading {
			if _, isRepeated := starts[places[0]]; !isRepeated {
				starts[places[0]] = i
				headings = append(headings, places[0])
			}
		}
	}
	inSheetOrder := append(slices.Sorted(slices.Values(headings)), len(rows))
	end := len(lines)
	for _, heading := range slices.Backward(headings) {
		at, _ := slices.BinarySearch(inSheetOrder, heading)
		a.alignSection(lines[starts[heading]:end], span{heading, inSheetOrder[at+1] - 1})
		end = starts[heading]
	}
	a.alignSection(lines[:end], span{0, inSheetOrder[0] - 1})
	return lines
}

// splitLines drops the empty lines that are known to be the user's, because the sheet's own have kept their space.
func splitLines(saved string) (lines []savedLine) {
	texts := strings.Split(strings.TrimSuffix(saved, "\n"), "\n")
	keptSpaces := slices.Contains(texts, " ")
	for i, text := range texts {
		if text != "" || !keptSpaces {
			lines = append(lines, savedLine{text: trimEnd(text), number: i + 1})
		}
	}
	return lines
}

// alignSection places the lines from one heading to the next. reach runs up to the next heading that was not deleted,
// so it includes the hunks that have lost theirs.
func (a aligner) alignSection(lines []savedLine, reach span) {
	own := span{reach.first, min(reach.first, reach.last)}
	for own.last < reach.last && !a.rows[own.last+1].isHeading {
		own.last++
	}
	a.classify(lines, own, reach)
	var known []*savedLine
	for i := range lines {
		if lines[i].kind == shown {
			known = append(known, &lines[i])
		}
	}
	switch {
	case a.fitInOrder(known, own):
		reach = own
	case !a.fitInOrder(known, reach):
		for _, line := range known {
			places := a.placesIn(line.text, reach)
			line.at = span{places[0], places[len(places)-1]}
		}
	}

	above, from := span{reach.first - 1, reach.first - 1}, 0
	for i, line := range lines {
		if line.kind == shown {
			a.placeComments(lines[from:i], above, line.at)
			above, from = line.at, i+1
		}
	}
	a.placeComments(lines[from:], above, span{reach.last + 1, reach.last + 1})
}

// classify sets the kind of each line. An unchanged line of a file may begin with >, and is then indented by the
// diff's space. A comment may be indented too, by the editor. So a line with > counts as a comment unless it stands in
// for such a row that is missing from its hunk.
func (a aligner) classify(lines []savedLine, own, reach span) {
	missing := map[string]string{}
	for _, row := range a.rows[own.first : own.last+1] {
		if looksLikeComment(row.text) {
			missing[trimStart(trimEnd(row.text))] = trimEnd(row.text)
		}
	}
	for _, line := range lines {
		if missing[trimStart(line.text)] == line.text {
			delete(missing, trimStart(line.text))
		}
	}
	for i := range lines {
		line := &lines[i]
		if text, isRow := missing[trimStart(line.text)]; isRow {
			line.text = text
		}
		switch {
		case line.text == "":
			line.kind = blank
		case len(a.placesIn(line.text, reach)) > 0:
			line.kind = shown
		case looksLikeComment(line.text) && (line.text[0] != ' ' || len(missing) == 0 && a.places[line.text] == nil):
			line.kind = comment
		default:
			line.kind = stray
		}
	}
}

// placesIn lists the rows of a span that have the text.
func (a aligner) placesIn(text string, within span) []int {
	places := a.places[text]
	from, _ := slices.BinarySearch(places, within.first)
	to, _ := slices.BinarySearch(places, within.last+1)
	return places[from:max(from, to)]
}

// fitInOrder reports whether the lines are the span's rows with some deleted. If so, it gives each line the earliest
// and the latest row that it can be.
func (a aligner) fitInOrder(lines []*savedLine, within span) bool {
	rest := within
	for _, line := range lines {
		places := a.placesIn(line.text, rest)
		if len(places) == 0 {
			return false
		}
		line.at.first = places[0]
		rest.first = line.at.first + 1
	}
	rest = within
	for _, line := range slices.Backward(lines) {
		places := a.placesIn(line.text, rest)
		line.at.last = places[len(places)-1]
		rest.last = line.at.last - 1
	}
	return true
}

// placeComments places the comments in a run of lines that lies between two shown ones.
func (a aligner) placeComments(run []savedLine, above, below span) {
	if !slices.ContainsFunc(run, func(line savedLine) bool { return line.kind == comment }) {
		return
	}
	var blanks, strays int
	for _, line := range run {
		switch line.kind {
		case blank:
			blanks++
		case stray:
			strays++
		case shown, comment:
		}
	}
	// The gap is the rows between the two shown lines. They are blank, or were changed or deleted.
	gap := span{above.first + 1, max(below.last-1, above.last)}
	size := gap.last - above.first
	blankRows := len(a.placesIn("", gap))
	isExact := above.first == above.last && below.first == below.last

	var blanksAbove, straysAbove int
	for i := range run {
		switch line := &run[i]; {
		case line.kind == blank:
			blanksAbove++
		case line.kind == stray:
			straysAbove++
		case straysAbove == 0 && (blanksAbove == 0 || blankRows == 0):
			line.at = above
		case isExact && blankRows == size && blanks >= size: // the strays were added, as were any further blanks
			steps := min(blanksAbove, max(0, size-(blanks-blanksAbove)))
			line.at = span{above.first + steps, above.first + steps}
		case isExact && blanks == blankRows && blanks+strays == size: // rows were changed where they stand
			steps := blanksAbove + straysAbove
			line.at = span{above.first + steps, above.first + steps}
		default:
			line.at = span{above.first, gap.last}
		}
	}
}
