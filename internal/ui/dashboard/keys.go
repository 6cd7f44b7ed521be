package dashboard

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// motion is a pair of keys that move in opposite directions. Further keys may do the same.
type motion struct {
	label, help string
	forth, back string
	// followsFocus is whether the keys move the selection while the list has the focus. Other keys always scroll.
	followsFocus bool
	// move gets 1 or -1 as its direction.
	move func(m *model, direction int)
}

var motions = []motion{
	{"j k ↓ ↑", "down, up", "j down", "k up", true, func(m *model, direction int) { m.moveBy(direction, direction) }},
	{". ,", "a page down, up", ". space", ",", true, func(m *model, direction int) {
		m.moveBy(direction*m.listHeight(), direction*m.pageHeight())
	}},
	{"G g > <", "last, first", "G end >", "g home <", true, (*model).moveToEnd},
	{"J K", "scroll a line", "J", "K", false, (*model).scroll},
	{"^D ^U", "scroll half a page", "ctrl+d", "ctrl+u", false, func(m *model, direction int) {
		m.scroll(direction * max(m.pageHeight()/2, 1))
	}},
	{"PgDn PgUp", "scroll a page", "pgdown", "pgup", false, func(m *model, direction int) {
		m.scroll(direction * m.pageHeight())
	}},
	{"] [", "next, previous file", "]", "[", false, func(m *model, direction int) { m.front().scrollToFile(direction) }},
	{"L H", "scroll right, left", "L", "H", false, func(m *model, direction int) {
		m.front().left = max(m.front().left+direction*m.width/2, 0)
	}},
}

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

func findMotion(key string) (found motion, direction int) {
	for _, one := range motions {
		if slices.Contains(strings.Fields(one.forth), key) {
			return one, 1
		}
		if slices.Contains(strings.Fields(one.back), key) {
			return one, -1
		}
	}
	return motion{}, 0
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

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	one, direction := findMotion(name)
	m.notice = ""
	switch {
	case (m.mode == browsing || m.mode == helping) && direction != 0:
		if one.followsFocus && m.listHasFocus() {
			m.outcome = outcome{}
		}
		one.move(m, direction)
	case m.mode == browsing:
		return m.browse(name)
	case name == "ctrl+c":
		return tea.Quit
	case m.mode == helping:
		m.mode = browsing
	case m.mode == confirming:
		m.mode = browsing
		if name == "y" {
			return m.perform(m.pending, m.pendingRow)
		}
	case m.mode == prompting && name == "tab":
		m.aimPrompt(m.nextRepo(m.pendingRow.repo))
	case name == "esc" || name == "enter":
		return m.endInput(name == "enter")
	default:
		m.edit(key.Key())
	}
	return nil
}

func (m *model) browse(key string) tea.Cmd {
	hadOutcome := m.outcome.pager != nil
	m.outcome = outcome{}
	switch key {
	case "q", "ctrl+c":
		if m.layout != fullPanel {
			return tea.Quit
		}
		m.layout = listFocused
	case "esc":
		if !hadOutcome {
			m.goBack()
		}
	case "?":
		m.mode, m.help = helping, help()
	case "/":
		m.mode, m.layout, m.input = filtering, listFocused, line{"/", m.filter}
	case "tab", "d":
		m.toggle(diffKind)
	case "C":
		m.toggle(checkKind)
	case "0", "right", "l":
		m.layout = max(m.layout, panelFocused)
	case "1", "left", "h", "_":
		m.layout = listFocused
	case "+":
		if m.layout == fullPanel {
			m.layout = listFocused
		} else {
			m.layout = fullPanel
		}
	case "enter":
		return m.enter()
	default:
		if at := slices.IndexFunc(actions, func(a action) bool { return a.key == key }); at >= 0 {
			return m.begin(actions[at])
		}
	}
	return nil
}

// goBack undoes one step of narrowing the view.
func (m *model) goBack() {
	switch {
	case m.layout != listFocused:
		m.layout = listFocused
	case m.wants == checkKind:
		m.wants = ""
	default:
		m.setFilter("")
	}
}

func (m *model) toggle(k kind) {
	if m.wants == k {
		k = ""
	}
	m.wants = k
}

func (m *model) enter() tea.Cmd {
	r, found := m.current()
	switch {
	case !found:
		return nil
	case m.CanMoveShell && r.Path != "": // a failed task may have left no worktree
		m.chosen = &Choice{Name: r.Name, Dir: r.repo.dir, Store: r.repo.loc.Store, From: m.cwd}
		return tea.Quit
	}
	return m.attach(r)
}

func (m *model) listHasFocus() bool { return m.layout == listFocused && m.mode != helping }

// moveBy moves the selection by rows, or the panel by lines, whichever has the focus.
func (m *model) moveBy(rows, lines int) {
	if m.listHasFocus() {
		m.moveTo(m.cursor() + rows)
	} else {
		m.scroll(lines)
	}
}

func (m *model) moveToEnd(direction int) {
	if m.listHasFocus() {
		m.moveTo(direction * len(m.rows))
	} else {
		m.front().scrollToEnd(direction, m.pageHeight())
	}
}

func (m *model) scroll(lines int) { m.front().scroll(lines, m.pageHeight()) }

func (m *model) edit(key tea.Key) {
	m.input.edit(key)
	if m.mode == filtering {
		m.setFilter(m.input.text)
	}
}
