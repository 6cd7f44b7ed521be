package dashboard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

const (
	repoColumn = iota
	nameColumn
	agentColumn
	stateColumn
	ageColumn
	changesColumn
	conflictsColumn
	checkColumn
	requestColumn
	appColumn
	portColumn
)

var headings = []string{
	repoColumn: "REPO",
	nameColumn: "NAME", agentColumn: "AGENT", stateColumn: "STATE", ageColumn: "FOR", changesColumn: "CHANGES",
	conflictsColumn: "CONFLICTS", checkColumn: "CHECK", requestColumn: "PR", appColumn: "APP", portColumn: "PORT",
}

// expendable lists the columns that give way to the prompt or the question, in order. The panel still shows their
// values.
var expendable = []int{portColumn, requestColumn, appColumn, checkColumn, changesColumn, conflictsColumn}

func stateCell(r row) cell {
	text := r.Headline()
	switch {
	case r.Activity.Is(activity.Waiting):
		return cell{"● " + text, yellow.Bold(true)}
	case text == r.TaskHeadline() && r.IsCutOff():
		return cell{"✗ " + text, red}
	case r.Activity.Is(activity.Working):
		return cell{"◐ " + text, cyan}
	case r.Activity.Is(activity.Silent):
		return cell{"◌ silent", yellow}
	case r.hasFailed():
		return cell{"✗ task " + string(r.FailedTask().State), red}
	case r.urgency() == hasProblem:
		return cell{"✗ " + text, red}
	case r.urgency() < atWork && len(r.Conflicts) > 0: // a narrow screen has no column for them
		return cell{"! " + cmp.Or(text, "done"), yellow}
	case r.urgency() < atWork:
		return cell{"✓ " + cmp.Or(text, "done"), green}
	}
	return cell{"· " + text, dim}
}

func portText(r row, prefix string) string {
	if r.Port == nil {
		return ""
	}
	return fmt.Sprint(prefix, *r.Port)
}

func (m *model) cells(r row) []cell {
	name, state, check := cell{r.Name, plain}, stateCell(r), cell{}
	if r.Path != "" && disk.Within(r.Path, m.cwd) {
		name.text += " *"
	}
	if command := m.busy[r.key()]; command != "" {
		state = cell{"… " + command, cyan}
	}
	if r.Check != nil && r.Check.Passed {
		check = cell{"passed", green}
	} else if r.Check != nil {
		check = cell{"failed", red}
	}
	return []cell{
		repoColumn: {r.repo.name, dim},
		nameColumn: name, agentColumn: {r.Agent, plain}, stateColumn: state, ageColumn: {r.age(), dim},
		changesColumn: {changesText(r), plain}, conflictsColumn: {strings.Join(r.Conflicts, " "), red},
		checkColumn: check, requestColumn: {r.RequestText(), plain}, appColumn: appCell(r),
		portColumn: {portText(r, ""), dim},
	}
}

func changesText(r row) string {
	if r.Changes == nil || r.Changes.Modified+r.Changes.Untracked == 0 {
		return r.CommitsText()
	}
	return strings.TrimSpace(fmt.Sprint("±", r.Changes.Modified+r.Changes.Untracked, " ", r.CommitsText()))
}

func (m *model) listHeight() int { return max(min(len(m.rows), (m.height-6)/2), 1) }

// list returns the rows around the selected one. Its bottom edge counts the rows that are hidden.
func (m *model) list() box {
	first := min(max(m.cursor()-m.listHeight()/2, 0), max(len(m.rows)-m.listHeight(), 0))
	end := min(first+m.listHeight(), len(m.rows))
	var hidden []string
	if first > 0 {
		hidden = append(hidden, fmt.Sprintf("↑ %d more", first))
	}
	if end < len(m.rows) {
		hidden = append(hidden, fmt.Sprintf("↓ %d more", len(m.rows)-end))
	}
	if filtered := len(m.quick) - len(m.rows); filtered > 0 {
		hidden = append(hidden, fmt.Sprintf("%d filtered out", filtered))
	}
	return box{
		title: m.title(), place: strings.Join(hidden, " · "), body: m.table(m.rows[first:end]),
		shown: extent{int64(first), int64(end), int64(len(m.rows))}, hasFocus: m.listHasFocus(),
	}
}

// table returns the heading and the rows, each as wide as the box.
func (m *model) table(shown []row) []string {
	aboutWidth := 0
	grid := make([][]cell, len(shown))
	for i, r := range shown {
		grid[i] = m.cells(r)
		aboutWidth = max(aboutWidth, ansi.StringWidth(r.about()))
	}
	widths := m.widths(grid, aboutWidth)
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
	for i, r := range shown {
		if r.key() != m.selected {
			lines = append(lines, line("", grid[i], cell{r.about(), dim}, false))
			continue
		}
		for column := range grid[i] {
			grid[i][column].style = plain
		}
		lines = append(lines, line("›", grid[i], cell{r.about(), plain}, true))
	}
	return lines
}

// widths returns the width of each column, including the gap after it. An empty column has the width 0.
// aboutWidth is that of the longest prompt or question, which follows the columns.
func (m *model) widths(grid [][]cell, aboutWidth int) []int {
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
		room := min(aboutWidth, m.width*3/10)
		if column == portColumn { // no word is cut for the sake of the port
			room = aboutWidth
		}
		if total+room > m.width {
			total -= widths[column]
			widths[column] = 0
		}
	}
	return widths
}
