package agent

import (
	"regexp"
	"strings"
)

// readOpencodeScreen reads the last box with a bar at its left. A wide screen has a sidebar to the right of that box.
func readOpencodeScreen(screen rows) Screen {
	end := screen.lastAtEdge(`^ *┃`)
	if end < 0 {
		return Screen{}
	}
	start := end
	for start > 0 && strings.HasPrefix(strings.TrimSpace(screen[start-1].String()), "┃") {
		start--
	}
	box, below := screen[start:end+1], screen[end+1:]
	if len(box) >= 4 && len(below) > 0 && strings.HasPrefix(below[0].content(), "╹▀") {
		screen = screen.cut(below[0].width("▀"))
		if screen[end : end+1].has(`^Shell\b`) {
			return Screen{}
		}
		input := readInput(screen, start+1, end-2, "", below.has(`esc (again to )?interrupt`))
		if regexp.MustCompile(`^Ask anything(\.\.\.|…)( ".*")?$`).MatchString(input.Draft) {
			input.Draft = ""
		}
		return input
	}
	if hints := box.last(`enter confirm`); hints >= 0 && box.has(`^△ (Permission required|Always allow)`) {
		if box[hints : hints+1].has(`^(Allow once|Confirm)`) {
			box = box.cut(box[hints].width("enter confirm") + 2)
		}
		return readOpencodeRequest(box)
	}
	if box.has(`esc dismiss`) {
		return readMenu(box)
	}
	return Screen{}
}

// readOpencodeRequest reads a request whose choices stand side by side. The highlighted choice has its own background.
func readOpencodeRequest(box rows) Screen {
	at := box.last(`^(Allow once +Allow always +Reject|Confirm +Cancel)`)
	if at < 0 {
		return Screen{}
	}
	menu := describeMenu(box[:at])
	menu.Kind, menu.NextKey, menu.Highlighted = ScreenPermission, "Right", -1
	line := box[at].String()
	margin := box[at][len([]rune(line[:strings.Index(line, "┃")]))+1].background
	choice := regexp.MustCompile(`Allow once|Allow always|Reject|Confirm|Cancel`)
	for i, span := range choice.FindAllStringIndex(line, -1) {
		menu.Choices = append(menu.Choices, line[span[0]:span[1]])
		if box[at][len([]rune(line[:span[0]]))].background != margin {
			menu.Highlighted = i
		}
	}
	if strings.Contains(menu.Text, "\n# ") {
		_, menu.Command, _ = strings.Cut(menu.Text, "\n$ ")
	}
	return menu
}
