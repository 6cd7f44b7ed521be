package agent

import "strings"

func readGeminiScreen(screen rows) Screen {
	boxTop, boxEnd := screen.lastAtEdge(`^ ?╭─`), screen.lastAtEdge(`^ ?╰─`)
	if rule := screen.lastAtEdge(`^───`); rule > boxEnd {
		return readGeminiInput(screen, rule)
	}
	// An answered question about trust stays on the screen while Gemini restarts.
	if boxTop < 0 || boxEnd < boxTop || screen[boxEnd:].has(`is restarting`) {
		return Screen{}
	}
	body := screen[boxTop+1 : boxEnd]
	menu := readMenu(body)
	switch {
	case menu.Kind == ScreenUnknown || strings.HasPrefix(menu.Text, "Answer Questions"):
		return menu
	case !strings.HasPrefix(menu.Text, "? "):
		return orStartUp(menu)
	}
	menu.Kind, menu.IsOneOfSeveral = ScreenPermission, body[:1].has(` \d+ of \d+$`)
	start, end := body.lastAtEdge(`^│ ╭─`), body.lastAtEdge(`^│ ╰─`)
	if strings.HasPrefix(menu.Text, "? Shell") && start >= 0 && end > start {
		menu.Command = body[start+1 : end].text()
	}
	return menu
}

// readGeminiInput reads the input below the rule. Its mark is * when every tool is allowed.
func readGeminiInput(screen rows, rule int) Screen {
	top := screen.lastAtEdge(`^ [>*]( |$)`)
	if top < rule {
		return Screen{}
	}
	bottom := top
	for bottom+1 < len(screen) && screen[bottom+1:bottom+2].lastAtEdge(`^(   |\s*$)`) == 0 {
		bottom++
	}
	input := readInput(screen, top, bottom, screen[top].content()[:1], screen.above(rule, 3).has(`esc to cancel`))
	if input.Draft == "Type your message or @path/to/file" {
		input.Draft = ""
	}
	return input
}
