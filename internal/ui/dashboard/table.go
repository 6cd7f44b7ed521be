package dashboard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

var headings = []string{"NAME", "STATE", "CHANGES", "CONFLICTS", "CHECK", "PR", "PORT"}

// expendable lists the columns to drop on a narrow screen, in order. The details below the table still show their
// values.
var expendable = []int{6, 5, 3}

func stateCell(row overview.Row) cell {
	text := row.Headline()
	switch {
	case row.Activity.Is(activity.Waiting):
		return cell{"● " + text, yellow.Bold(true)}
	case row.Activity.Is(activity.Working):
		return cell{"◐ " + text, cyan}
	case row.Activity.Is(activity.Silent):
		return cell{"◌ " + text, yellow}
	case hasFailed(row):
		return cell{"✗ task " + string(row.FailedTask().State), red}
	case urgency(row) == 1:
		return cell{"✗ " + text, red}
	case urgency(row) < 4:
		return cell{"✓ " + cmp.Or(text, "done"), green}
	}
	return cell{"· " + text, dim}
}

// about returns the agent's last message, or else its prompt or command.
func about(row overview.Row) string {
	if row.Activity != nil && row.Activity.Message != nil {
		return strings.Join(strings.Fields(*row.Activity.Message), " ")
	}
	if t := cmp.Or(row.BackgroundTask, row.LastTask); t != nil {
		return t.Summary()
	}
	return ""
}

func portText(row overview.Row, prefix string) string {
	if row.Port == nil {
		return ""
	}
	return fmt.Sprint(prefix, *row.Port)
}

func (m *model) cells(row overview.Row) []cell {
	name, state, check := cell{row.Name, plain}, stateCell(row), cell{}
	if row.Path != "" && disk.Within(row.Path, m.cwd) {
		name.text += " *"
	}
	if command := m.busy[row.Name]; command != "" {
		state = cell{"… " + command, cyan}
	}
	if row.Check != nil && row.Check.Passed {
		check = cell{"passed", green}
	} else if row.Check != nil {
		check = cell{"failed", red}
	}
	changes := row.CommitsText()
	if row.Changes != nil && row.Changes.Modified+row.Changes.Untracked > 0 {
		changes = strings.TrimSpace(fmt.Sprint("±", row.Changes.Modified+row.Changes.Untracked, " ", changes))
	}
	return []cell{name, state, {changes, plain}, {strings.Join(row.Conflicts, " "), red}, check, {row.RequestText(), plain}, {portText(row, ""), dim}}
}

// table returns the heading and the rows around the selected one, each as wide as the box.
func (m *model) table() []string {
	first := min(max(m.cursor()-m.listHeight()/2, 0), max(len(m.rows)-m.listHeight(), 0))
	shown := m.rows[first:min(first+m.listHeight(), len(m.rows))]
	grid := make([][]cell, len(shown))
	for i, row := range shown {
		grid[i] = m.cells(row)
	}
	widths := m.widths(grid)
	line := func(mark string, cells []cell, last cell, isSelected bool) string {
		text, left := cell{mark, cyan.Reverse(isSelected)}.fit(2), m.width-4
		for column, one := range cells {
			if width := min(widths[column], left); width > 0 {
				one.style = one.style.Reverse(isSelected)
				text += one.fit(max(width-2, 0)) + cell{"", plain.Reverse(isSelected)}.fit(min(width, 2))
				left -= width
			}
		}
		last.style = last.style.Reverse(isSelected)
		return text + last.fit(left)
	}
	var heading []cell
	for _, text := range headings {
		heading = append(heading, cell{text, dim})
	}
	lines := []string{line("", heading, cell{}, false)}
	for i, row := range shown {
		if row.Name != m.selected {
			lines = append(lines, line("", grid[i], cell{about(row), dim}, false))
			continue
		}
		for column := range grid[i] {
			grid[i][column].style = plain
		}
		lines = append(lines, line("›", grid[i], cell{about(row), plain}, true))
	}
	return lines
}

// widths returns the width of each column, including the gap after it. An empty column has the width 0.
func (m *model) widths(grid [][]cell) []int {
	widths := make([]int, len(headings))
	total := 4
	for column, heading := range headings {
		for _, cells := range grid {
			if text := cells[column].text; text != "" {
				widths[column] = max(widths[column], min(ansi.StringWidth(text), m.width/4)+2, len(heading)+2)
			}
		}
		total += widths[column]
	}
	for _, column := range expendable {
		if total > m.width {
			total -= widths[column]
			widths[column] = 0
		}
	}
	return widths
}
