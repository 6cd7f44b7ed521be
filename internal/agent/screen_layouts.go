package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// screenReaders know the layout of each client's screen. A reader starts from the bottom, and goes by the client's
// own rules and frames, because the conversation above them may hold any text.
var screenReaders = map[string]func(rows) Screen{
	"claude-code": readClaudeScreen,
	"codex":       readCodexScreen,
	"gemini":      readGeminiScreen,
	"opencode":    readOpencodeScreen,
}

// HasScreen reports whether we can read the client's screen. It is false for nil.
func (c *Client) HasScreen() bool { return c != nil && screenReaders[c.Name] != nil }

// lastAtEdge returns the index of the last row that matches with its margin, or -1.
// A conversation and a draft are indented, so they cannot imitate a row that starts at the screen's edge.
func (rs rows) lastAtEdge(pattern string) int {
	matches := regexp.MustCompile(pattern).MatchString
	for i, row := range slices.Backward(rs) {
		if matches(row.String()) {
			return i
		}
	}
	return -1
}

// ruledInput finds an input that stands between the last two rules, and begins with mark.
func ruledInput(screen rows, mark string) (top, bottom int, found bool) {
	below := screen.lastAtEdge(`^───`)
	above := screen[:max(below, 0)].lastAtEdge(`^───`)
	return above + 1, below - 1, above >= 0 && strings.HasPrefix(screen[above+1].String(), mark)
}

// startUpQuestion matches what clients ask before they work in a folder.
var startUpQuestion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\btrust\b|API key|sign in|log ?in\b|authenticat|update available|text style|MCP server|hooks`)
})

// orStartUp marks a menu as a question at start-up, if it is one.
func orStartUp(menu Screen) Screen {
	if menu.Kind == ScreenQuestion && startUpQuestion().MatchString(menu.Text) {
		menu.Kind = ScreenStartUp
		if menu.NextKey == "" { // Codex grants trust only on Enter, and not on a digit
			menu.NextKey, menu.Highlighted = "Down", menu.pointer
		}
	}
	return menu
}

// claudeOffer matches the titles of the menus in which Claude Code offers auto mode of its own accord.
var claudeOffer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(Make auto mode your default|Use auto mode instead\?|Auto mode can learn your environment)`)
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
	pointer := body.last(regexp.MustCompile(`^❯ `))
	if pointer < 0 {
		return Screen{}
	}
	first := body[:pointer].last(regexp.MustCompile(`^$`)) + 1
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
	if hints := box.last(regexp.MustCompile(`enter confirm`)); hints >= 0 && box.has(`^△ (Permission required|Always allow)`) {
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

// readOpencodeRequest reads a request whose choices stand side by side. The highlighted one has a background of its own.
func readOpencodeRequest(box rows) Screen {
	at := box.last(regexp.MustCompile(`^(Allow once +Allow always +Reject|Confirm +Cancel)`))
	if at < 0 {
		return Screen{}
	}
	menu := describeMenu(box[:at])
	menu.Kind, menu.NextKey, menu.Highlighted = ScreenPermission, "Right", -1
	line := box[at].String()
	margin := box[at][len([]rune(line[:strings.Index(line, "┃")]))+1].background
	for i, span := range regexp.MustCompile(`Allow once|Allow always|Reject|Confirm|Cancel`).FindAllStringIndex(line, -1) {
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
