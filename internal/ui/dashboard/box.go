package dashboard

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// extent is the part of a list or a document that is in sight.
type extent struct{ from, to, total int64 }

func (e extent) isWhole() bool { return e.from == 0 && e.to >= e.total }

// thumb returns the first and the last line of the scroll bar's mark, or an empty range if all is in sight.
func (e extent) thumb(height int) (first, last int) {
	if e.isWhole() {
		return 0, -1
	}
	return min(int(e.from*int64(height)/e.total), height-1), int((e.to*int64(height) - 1) / e.total)
}

// box is a frame around lines that already fit inside it. place stands in its bottom edge.
type box struct {
	title, place string
	body         []string
	shown        extent
	hasFocus     bool
}

// draw returns the frame around height lines.
func (b box) draw(width, height int) []string {
	edge := dim
	if b.hasFocus {
		edge = green
	}
	inside := max(width-2, 0)
	label := func(text string) (fitted, rule string) {
		if text != "" {
			fitted = ansi.Truncate(" "+text+" ", max(inside-1, 0), "…")
		}
		return fitted, strings.Repeat("─", max(inside-1-ansi.StringWidth(fitted), 0))
	}
	title, rule := label(b.title)
	lines := []string{edge.Render("╭─") + title + edge.Render(rule+"╮")}
	first, last := b.shown.thumb(height)
	for i := range height {
		line, right := strings.Repeat(" ", inside), "│"
		if i < len(b.body) {
			line = b.body[i]
		}
		if first <= i && i <= last {
			right = "▐"
		}
		lines = append(lines, edge.Render("│")+line+edge.Render(right))
	}
	place, rule := label(b.place)
	return append(lines, edge.Render("╰"+rule)+place+edge.Render("─╯"))
}
