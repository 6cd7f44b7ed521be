package dashboard

import (
	"fmt"
)

// viewKeys describes the keys that browse handles itself, for the help.
var viewKeys = [][2]string{
	{"tab", "diff, or screen and log"},
	{"C", "the check's log"},
	{"0 1 → ←", "focus the panel, the list"},
	{"+ _", "fill the screen, and back"},
	{"enter", "go there, or attach"},
	{"/", "filter"},
	{"esc", "back, or clear the filter"},
	{"? q", "these keys, quit"},
}

// help lists all keys. It fits a terminal of 80 by 24.
func help() *pager {
	var lines []string
	for _, a := range actions {
		text := fmt.Sprintf("%s  %-7s %s", a.key, a.name, a.help)
		if a.asks {
			text += " (asks first)"
		}
		const leftWidth, rightWidth = 44, 32 // two short entries share a line
		if last := len(lines) - 1; last >= 0 && len(lines[last]) < leftWidth && len(text) <= rightWidth {
			lines[last] = fmt.Sprintf("%-*s%s", leftWidth, lines[last], text)
		} else {
			lines = append(lines, text)
		}
	}
	for i, one := range motions {
		lines = append(lines, fmt.Sprintf("%-10s %-26s %-8s %s", one.label, one.help, viewKeys[i][0], viewKeys[i][1]))
	}
	return newPager(keysKind, textDocument(lines...))
}
