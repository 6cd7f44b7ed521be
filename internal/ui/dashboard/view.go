package dashboard

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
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

func (m *model) listHeight() int { return max(min(len(m.rows), (m.height-6)/2), 1) }

func (m *model) View() tea.View {
	var lines []string
	if m.mode != following {
		lines = m.box(m.title(), m.table(), m.listHeight()+1)
	}
	room := m.height - len(lines) - 3
	if room > 0 {
		title, body := m.details(room)
		lines = append(lines, m.box(title, body, room)...)
	}
	view := tea.NewView(strings.Join(append(lines, m.footer()), "\n"))
	view.AltScreen = true
	return view
}

// box frames lines that already fit inside it.
func (m *model) box(title string, body []string, height int) []string {
	inside := max(m.width-2, 0)
	title = ansi.Truncate(" "+title+" ", max(inside-1, 0), "…")
	lines := []string{dim.Render("╭─") + title + dim.Render(strings.Repeat("─", max(inside-1-ansi.StringWidth(title), 0))+"╮")}
	for i := range height {
		line := strings.Repeat(" ", inside)
		if i < len(body) {
			line = body[i]
		}
		lines = append(lines, dim.Render("│")+line+dim.Render("│"))
	}
	return append(lines, dim.Render("╰"+strings.Repeat("─", inside)+"╯"))
}

func (m *model) title() string {
	var needy, working int
	for _, row := range m.rows {
		if urgency(row) < 2 {
			needy++
		} else if row.Activity.Is(activity.Working) {
			working++
		}
	}
	parts := []string{bold.Render(phrase.Plain(filepath.Base(m.dir))), phrase.Count(len(m.rows), "worktree")}
	if needy > 0 {
		parts = append(parts, yellow.Bold(true).Render(fmt.Sprint(needy, " for you")))
	}
	if working > 0 {
		parts = append(parts, cyan.Render(fmt.Sprint(working, " working")))
	}
	if m.filter != "" {
		parts = append(parts, "/"+phrase.Plain(m.filter))
	}
	return strings.Join(parts, dim.Render(" · "))
}

// details returns the lower box: the help, the last command's output, or the preview.
func (m *model) details(height int) (title string, body []string) {
	var cells []cell
	switch {
	case m.mode == helping:
		title, cells = "keys", m.help()
	case len(m.outcome.lines) > 0:
		title = green.Render("done")
		if m.outcome.hasFailed {
			title = red.Render("failed")
		}
		for _, line := range m.outcome.lines[max(len(m.outcome.lines)-height, 0):] {
			for part := range strings.SplitSeq(ansi.Wrap(phrase.Plain(line), max(m.width-4, 1), ""), "\n") {
				cells = append(cells, cell{part, plain})
			}
		}
		cells = cells[max(len(cells)-height, 0):]
	case m.cursor() < 0:
		title, cells = "nothing to show", []cell{{`git agent-wt run --tmux --agent claude --prompt "…" starts an agent`, dim}}
	default:
		title, cells = bold.Render(phrase.Plain(m.selected))+dim.Render(" · ")+m.preview.kind, m.previewCells(height)
	}
	for _, one := range cells {
		body = append(body, " "+one.fit(m.width-4)+" ")
	}
	return title, body
}

func (m *model) previewCells(height int) (cells []cell) {
	row := m.rows[m.cursor()]
	if text := term.ActivityText(row.Activity); text != "" {
		cells = append(cells, cell{text, stateCell(row).style})
	}
	facts := []string{phrase.Or(row.Branch, "") + " → " + cmp.Or(phrase.Or(row.StackedOn, ""), phrase.Or(row.Target, "")), portText(row, "port "), row.RequestText()}
	if row.Path == "" {
		facts[0] = "it left no worktree"
	}
	if len(row.Conflicts) > 0 {
		facts = append(facts, "conflicts with "+phrase.Few(row.Conflicts))
	}
	cells = append(cells, cell{strings.Join(lists.Distinct(facts...), " · "), dim})
	lines := m.preview.lines
	if m.preview.kind != "diff" {
		lines = lines[max(len(lines)-max(height-len(cells), 0), 0):]
	}
	for _, line := range lines[:min(len(lines), height)] {
		style := plain
		if m.preview.kind == "diff" && line != "" {
			style = map[byte]lipgloss.Style{'+': green, '-': red, '@': cyan, 'd': bold}[line[0]]
		}
		cells = append(cells, cell{line, style})
	}
	return cells
}

func (m *model) help() (cells []cell) {
	for _, a := range actions {
		cells = append(cells, cell{fmt.Sprintf("%-7s %-7s %s", a.key, a.command, a.help), plain})
	}
	return append(cells,
		cell{"enter   under awt, move your shell there; otherwise attach", plain},
		cell{"↑↓ jk   select      g G   first, last      tab   diff", plain},
		cell{"/       filter      esc   clear it         q     quit", plain})
}

func (m *model) footer() string {
	switch m.mode {
	case filtering, replying:
		return m.input.view(m.width)
	case following:
		return cell{" any key goes back", dim}.fit(m.width)
	case confirming:
		return cell{fmt.Sprintf(" %s %s? y/n", m.pending.command, m.pendingRow.Name), yellow.Bold(true)}.fit(m.width)
	default:
		footer := " " + cyan.Render("?") + " keys"
		for _, a := range actions {
			footer += "  " + cyan.Render(a.key) + " " + a.command
		}
		return ansi.Truncate(footer+"  "+cyan.Render("q")+" quit", m.width, "")
	}
}
