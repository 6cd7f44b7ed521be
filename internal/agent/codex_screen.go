package agent

import "strings"

func readCodexScreen(screen rows) Screen {
	pointer := screen.lastAtEdge(`^› \d\. `)
	if pointer < 0 || screen[pointer:].lastAtEdge(`^───`) >= 0 || !screen[pointer:].has(`(?i)\benter\b`) {
		top, bottom, found := ruledInput(screen, "›")
		if !found {
			return Screen{}
		}
		return readInput(screen, top, bottom, "›", screen.above(top, 12).has(`esc to interrupt\)`))
	}
	// Only the indented rows belong to the menu.
	conversation := screen[:pointer].lastAtEdge(`^\S`)
	title := screen[:pointer].lastAtEdge(`^  (Would you like to|Do you want to) `)
	if title <= conversation {
		menu := readMenu(screen[conversation+1:])
		if conversation < 0 {
			return orStartUp(menu)
		}
		return menu
	}
	menu := readMenu(screen[title:])
	if menu.Kind == ScreenQuestion {
		menu.Kind = ScreenPermission
		_, menu.Command, _ = strings.Cut(menu.Text, "\n$ ")
	}
	return menu
}
