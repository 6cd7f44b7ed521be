package agent

import (
	"regexp"
	"strings"
	"sync"
)

// claudeOffer matches the titles of the menus in which Claude Code offers auto mode of its own accord.
var claudeOffer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(Make auto mode your default|Use auto mode instead\?|` +
		`Auto mode can learn your environment)`)
})

func readClaudeScreen(screen rows) Screen {
	if top, bottom, found := ruledInput(screen, "❯"); found && !screen[bottom:].has(`(?i)esc to cancel`) {
		hasSpinner := screen.above(top, 6).lastAtEdge(`^[·✢✳✶✻✽*] \S+…`) >= 0
		return readInput(screen, top, bottom, "❯", hasSpinner || screen[bottom+1:].has(`esc to interrupt`))
	}
	rule := screen.lastAtEdge(`^───`)
	if rule < 0 || !screen[rule:].has(`(?i)esc to \w+`) {
		return Screen{}
	}
	body := screen[rule+1:]
	menu := readMenu(body)
	isNumbered := menu.Kind != ScreenUnknown
	if !isNumbered {
		menu = readClaudeList(body)
	}
	switch {
	case menu.Kind == ScreenUnknown:
		return readClaudeAutoNotice(body)
	case claudeOffer().MatchString(menu.Text):
		menu.Kind, menu.IsUnannounced = ScreenStartUp, true
		return menu
	case isNumbered && body.has(`^Ask ·|to navigate`):
		return menu
	case !body.has(`^Do you want to `) || body.has(`API key\?$`):
		return orStartUp(menu)
	}
	menu.Kind = ScreenPermission
	if !isNumbered && body.has(`^Auto mode can't check`) {
		// Only the whole text tells one such request from the next.
		menu.IsUnannounced, menu.Question = true, strings.ReplaceAll(menu.Text, "\n", " ")
	}
	end := body.lastAtEdge(`^╌╌╌`)
	if start := body[:max(end, 0)].lastAtEdge(`^╌╌╌`); start >= 0 && strings.HasPrefix(menu.Text, "Bash command") {
		menu.Command = body[start+1 : end].text()
	}
	return menu
}

// readClaudeAutoNotice reads the notice that auto mode cannot reach its safety check. It has keys in place of
// choices. We offer only Enter, since the other key loosens the user's permission mode.
func readClaudeAutoNotice(body rows) Screen {
	if !strings.HasPrefix(body.text(), "Auto mode can't check") || !body.has(`^enter to stay in auto mode`) {
		return Screen{}
	}
	notice := describeMenu(body)
	notice.Kind, notice.Choices, notice.NextKey = ScreenStartUp, []string{"Stay in auto mode"}, "Down"
	notice.IsUnannounced = true
	return notice
}

// readClaudeList reads a menu whose choices have no numbers. They are the paragraph with the pointer.
func readClaudeList(body rows) Screen {
	pointer := body.last(`^❯ `)
	if pointer < 0 {
		return Screen{}
	}
	first := body[:pointer].last(`^$`) + 1
	menu := describeMenu(body[:first])
	menu.NextKey, menu.Highlighted = "Down", pointer-first
	for _, row := range body[first:] {
		if row.content() == "" {
			break
		}
		menu.Choices = append(menu.Choices, strings.TrimPrefix(row.content(), "❯ "))
	}
	return menu
}
