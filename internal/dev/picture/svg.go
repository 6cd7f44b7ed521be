package main

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	cellWidth, cellHeight, margin = 9, 18, 14
	background, foreground        = "#1b1e24", "#d5d9e0"
)

var palette = [8]string{"#1b1e24", "#ef7079", "#8fcf82", "#ecc56d", "#6fb0f2", "#c88ae0", "#62c4d0", "#d5d9e0"}

// pen is what the terminal's escape sequences have set.
type pen struct {
	colour               string
	bold, faint, reverse bool
}

func (p *pen) apply(parameters string) {
	for parameter := range strings.SplitSeq(parameters, ";") {
		switch code, _ := strconv.Atoi(parameter); {
		case code == 0:
			*p = pen{}
		case code == 1:
			p.bold = true
		case code == 2:
			p.faint = true
		case code == 7:
			p.reverse = true
		case 30 <= code && code <= 37:
			p.colour = palette[code-30]
		case code == 39:
			p.colour = ""
		}
	}
}

// draw places each word by itself, so that the columns hold in any font.
func (p pen) draw(out io.Writer, text string, column, row int) {
	x, y, colour := margin+column*cellWidth, margin+row*cellHeight, cmp.Or(p.colour, foreground)
	if p.reverse {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, x, y, utf8.RuneCountInString(text)*cellWidth, cellHeight, colour)
		colour = background
	}
	style := ""
	if p.bold {
		style += ` font-weight="bold"`
	}
	if p.faint {
		style += ` opacity="0.55"`
	}
	for word := range strings.SplitSeq(text, " ") {
		width := utf8.RuneCountInString(word) * cellWidth
		if word != "" {
			fmt.Fprintf(out, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`, x, y+14, width, colour, style, html.EscapeString(word))
		}
		x += width + cellWidth
	}
}

func svg(screen string) string {
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="15">`,
		columns*cellWidth+2*margin, rows*cellHeight+2*margin)
	fmt.Fprintf(&out, "\n"+`<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", background)
	var current pen
	for row, line := range strings.Split(screen, "\n") {
		column := 0
		for i, text := range strings.Split(line, "\x1b[") {
			if i > 0 {
				var parameters string
				parameters, text, _ = strings.Cut(text, "m")
				current.apply(parameters)
			}
			current.draw(&out, text, column, row)
			column += utf8.RuneCountInString(text)
		}
		out.WriteString("\n")
	}
	return out.String() + "</svg>\n"
}
