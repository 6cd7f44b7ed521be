package dashboard

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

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

func (m *model) edit(key tea.Key) {
	m.input.edit(key)
	if m.mode == filtering {
		m.setFilter(m.input.text)
	}
}
