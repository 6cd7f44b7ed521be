package dashboard

import (
	"fmt"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// The terminal's own colours suit its theme, and the renderer drops them under NO_COLOR.
var (
	plain  = lipgloss.NewStyle()
	dim    = plain.Faint(true)
	bold   = plain.Bold(true)
	red    = plain.Foreground(lipgloss.Red)
	green  = plain.Foreground(lipgloss.Green)
	yellow = plain.Foreground(lipgloss.Yellow)
	cyan   = plain.Foreground(lipgloss.Cyan)
)

// cell is styled text that may hold control characters. It must reach the screen through fit, which escapes them.
type cell struct {
	text  string
	style lipgloss.Style
}

// fit spells out control characters, and cuts or pads the text to a width.
func (c cell) fit(width int) string {
	text := ansi.Truncate(phrase.Plain(c.text), max(width, 0), "…")
	return c.style.Render(text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0)))
}

func (m *model) View() tea.View {
	var lines []string
	if m.showsList() {
		lines = m.list().draw(m.width, m.listHeight()+1)
		lines = append(lines, m.problemLines()...)
	}
	if height := m.panelHeight(); height > 0 {
		lines = append(lines, m.panel().draw(m.width, height)...)
	}
	view := tea.NewView(strings.Join(append(lines, m.footer()), "\n"))
	view.AltScreen = true
	return view
}

func (m *model) title() string {
	var worktrees, needy, working, queued int
	for _, r := range m.rows {
		if r.Path != "" {
			worktrees++
		}
		if r.urgency() <= hasProblem {
			needy++
		} else if r.Activity.Is(activity.Working) {
			working++
		} else if r.isQueued() {
			queued++
		}
	}
	name := "all repositories"
	if !m.allRepos {
		name = filepath.Base(m.homeRepo().dir)
	}
	parts := []string{bold.Render(phrase.Plain(name)), phrase.Count(worktrees, "worktree")}
	if needy > 0 {
		parts = append(parts, yellow.Bold(true).Render(fmt.Sprint(needy, " for you")))
	}
	if working > 0 {
		parts = append(parts, cyan.Render(fmt.Sprint(working, " working")))
	}
	if queued > 0 {
		parts = append(parts, fmt.Sprint(queued, " queued"))
	}
	if m.filter != "" {
		parts = append(parts, "/"+phrase.Plain(m.filter))
	}
	return strings.Join(parts, dim.Render(" · "))
}

func (m *model) footer() string {
	switch {
	case m.mode == filtering, m.mode == replying, m.mode == prompting:
		return m.input.view(m.width)
	case m.mode == confirming:
		question := fmt.Sprintf(" %s %s? y/n", m.pending.name, phrase.Plain(m.pendingRow.key().label()))
		return ansi.Truncate(yellow.Bold(true).Render(question)+"  "+dim.Render(m.pending.help), m.width, "…")
	case m.mode == helping:
		return m.keyBar([]string{"esc back", "j/k scroll"}, "")
	case m.notice != "":
		return cell{" " + m.notice, yellow}.fit(m.width)
	case m.listHasFocus():
		hints := []string{"? keys", "tab diff", "+ full"}
		for _, a := range actions {
			hints = append(hints, a.key+" "+a.name)
		}
		return m.keyBar(hints, "q quit")
	case m.preview.kind == diffKind:
		hints := []string{"? keys", "j/k line", "./, page", "]/[ file", "g/G ends", "v review", "e edit"}
		return m.keyBar(hints, "esc back")
	}
	return m.keyBar([]string{"? keys", "j/k line", "./, page", "g/G ends", "tab diff", "r reply", "f fix"}, "esc back")
}

// keyBar shows as many hints as fit, and then the way out. A hint is a key, a space and a word.
func (m *model) keyBar(hints []string, wayOut string) string {
	styled := func(hint string) string {
		key, word, _ := strings.Cut(hint, " ")
		return " " + cyan.Render(key) + " " + word + " "
	}
	bar := styled(hints[0])
	for _, hint := range hints[1:] {
		if ansi.StringWidth(bar+styled(hint)+styled(wayOut)) > m.width {
			break
		}
		bar += styled(hint)
	}
	return ansi.Truncate(bar+styled(wayOut), m.width, "")
}
