package quote

import (
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// TextOnly returns a writer that passes on valid UTF-8 without control sequences. It keeps tabs and line ends.
func TextOnly(to io.Writer) io.Writer { return newTextWriter(to) }

// plainText is TextOnly for a reader who has no terminal. Each line ends in LF, and invisible characters are left out.
func plainText(to io.Writer) io.Writer {
	w := newTextWriter(to)
	w.isPlain = true
	return w
}

func plain(text string) string {
	var result strings.Builder
	_, _ = io.WriteString(plainText(&result), text) // a Builder does not fail
	return result.String()
}

type textWriter struct {
	to      io.Writer
	isPlain bool
	// state is where in a control sequence the output is, in the terms of package parser.
	state parser.State
	// unfinished is the start of a character that the next write completes.
	unfinished []byte
	previous   rune
	text       []byte
}

func newTextWriter(to io.Writer) *textWriter { return &textWriter{to: to, state: parser.GroundState} }

func (w *textWriter) Write(output []byte) (int, error) {
	rest := output
	if len(w.unfinished) > 0 {
		rest = append(w.unfinished, output...)
	}
	w.text = w.text[:0]
	for utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if w.isText(r) {
			w.add(r)
		}
	}
	w.unfinished = append([]byte(nil), rest...)
	_, err := w.to.Write(w.text)
	return len(output), err
}

// isText follows the control sequences, and reports whether a character stands outside them.
func (w *textWriter) isText(r rune) bool {
	switch {
	case r == '\n':
		// A sequence that is never closed must not hide the rest of a log.
		w.state = parser.GroundState
		return true
	case r < utf8.RuneSelf, r == ansi.CSI, r == ansi.ST:
		var action parser.Action
		w.state, action = parser.Table.Transition(w.state, byte(r))
		return action == parser.PrintAction || action == parser.ExecuteAction && (r == '\r' || r == '\t')
	}
	return w.state == parser.GroundState && !unicode.IsControl(r)
}

func (w *textWriter) add(r rune) {
	followsReturn := w.previous == '\r'
	w.previous = r
	if w.isPlain {
		switch {
		case followsReturn && (r == '\n' || r == '\r'), isInvisible(r):
			return
		case r == '\r', r == '\u2028', r == '\u2029':
			r = '\n'
		}
	}
	w.text = utf8.AppendRune(w.text, r)
}

// isInvisible is true for the characters that reorder a line, or carry words that a person would not see.
func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector)
}
