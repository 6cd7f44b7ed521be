package dashboard

import (
	"slices"
	"strings"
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
