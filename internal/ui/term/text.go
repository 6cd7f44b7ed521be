package term

import (
	"io"

	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

// ForOutput returns where a program's recorded output goes. A terminal gets only its text, and so keeps its title and its modes.
func (s *Stream) ForOutput() io.Writer {
	if !s.IsTerminal {
		return s.File
	}
	return quote.TextOnly(s.File)
}
