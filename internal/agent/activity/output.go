package activity

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Lines turns a terminal's output into lines of plain text, without control sequences.
func Lines(output string) (lines []string) {
	for line := range strings.Lines(ansi.Strip(output)) {
		line = strings.TrimRight(line, "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		lines = append(lines, strings.NewReplacer("\a", "", "\t", "    ").Replace(strings.TrimRight(line, " ")))
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// LastLine is the last line of a log that has text, or nil.
func LastLine(log string) *string {
	lines := Lines(disk.Tail(log, 4<<10))
	if len(lines) == 0 {
		return nil
	}
	return new(fmt.Sprintf("%.1000s", strings.TrimSpace(lines[len(lines)-1])))
}

// Bell finds the bell in a terminal's output. The same character also ends a sequence such as a
// window's title, which may arrive in two parts.
type Bell struct{ afterEscape, inSequence bool }

// Rings reads the next part of the output, and reports whether it rings the bell.
func (b *Bell) Rings(output []byte) (rings bool) {
	for _, c := range output {
		switch {
		case c == '\a':
			rings = rings || !b.inSequence
			b.inSequence = false
		case b.afterEscape:
			b.inSequence = strings.IndexByte("]P_^X", c) >= 0
		}
		b.afterEscape = c == ansi.ESC
	}
	return rings
}
