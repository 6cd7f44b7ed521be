package dashboard

import (
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// line is the text that the user is typing. It is edited at its end.
type line struct{ prompt, text string }

func (l *line) edit(key tea.Key) {
	switch key.Keystroke() {
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(l.text)
		l.text = l.text[:len(l.text)-size]
	case "ctrl+w", "alt+backspace":
		l.text = l.text[:strings.LastIndex(strings.TrimRight(l.text, " "), " ")+1]
	case "ctrl+u":
		l.text = ""
	default:
		l.text += key.Text
	}
}

// view keeps the end of a long text in sight.
func (l line) view(width int) string {
	prompt, text := phrase.Plain(" "+l.prompt), phrase.Plain(l.text)
	if excess := ansi.StringWidth(prompt+text) + 2 - width; excess > 0 {
		text = ansi.TruncateLeft(text, excess, "…")
	}
	return ansi.Truncate(cyan.Render(prompt)+text+plain.Reverse(true).Render(" "), width, "")
}
