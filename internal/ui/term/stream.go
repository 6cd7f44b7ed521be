// Package term writes to a terminal: text, colours and tables. Only Raw lets a control character through.
package term

import (
	"fmt"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Stream is stdout or stderr.
type Stream struct {
	File               *os.File
	IsTerminal, colour bool
	Failed             error
}

// NewStream uses colour on a terminal, unless NO_COLOR or TERM forbids it.
func NewStream(file *os.File) *Stream {
	terminal := xterm.IsTerminal(int(file.Fd()))
	return &Stream{File: file, IsTerminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Style is a colour or a weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Paint returns text in a style, if the stream has colour.
func (s *Stream) Paint(with Style, text string) string {
	if !s.colour || with == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

// Raw prints text as it is.
func (s *Stream) Raw(text string) {
	if _, err := s.File.WriteString(text); err != nil {
		s.Failed = err
	}
}

// Line prints one line, with its control characters spelled out.
func (s *Stream) Line(format string, args ...any) {
	s.Raw(phrase.Plain(fmt.Sprintf(format, args...)) + "\n")
}

// Lines prints text of several lines.
func (s *Stream) Lines(text string) {
	for line := range strings.Lines(text) {
		s.Line("%s", strings.TrimSuffix(line, "\n"))
	}
}

// Path prints a path exactly, for a script, unless a terminal is reading.
func (s *Stream) Path(path string) {
	if s.IsTerminal {
		path = phrase.Plain(path)
	}
	s.Raw(path + "\n")
}

// Labelled prints "label: text", and indents any further lines.
func (s *Stream) Labelled(label string, with Style, text string) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = phrase.Plain(line)
	}
	s.Raw(s.Paint(with, label+":") + " " + strings.Join(lines, "\n  ") + "\n")
}
