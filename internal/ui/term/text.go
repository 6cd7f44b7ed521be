package term

import (
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// ForOutput returns where a program's recorded output goes. A terminal gets only its text, and so keeps its title and its modes.
func (s *Stream) ForOutput() io.Writer {
	if !s.IsTerminal {
		return s.File
	}
	w := &textWriter{to: s.File, parser: ansi.NewParser()}
	w.parser.SetHandler(ansi.Handler{Print: w.add, Execute: func(control byte) { w.add(rune(control)) }})
	return w
}

type textWriter struct {
	to     io.Writer
	parser *ansi.Parser
	text   []byte
}

func (w *textWriter) add(r rune) {
	if !unicode.IsControl(r) || r == '\n' || r == '\r' || r == '\t' {
		w.text = utf8.AppendRune(w.text, r)
	}
}

func (w *textWriter) Write(output []byte) (int, error) {
	w.text = w.text[:0]
	for _, b := range output {
		w.parser.Advance(b)
	}
	_, err := w.to.Write(w.text)
	return len(output), err
}
