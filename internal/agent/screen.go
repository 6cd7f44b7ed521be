package agent

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ScreenKind is what a client's screen offers to the user.
type ScreenKind int

// The kinds of screen.
const (
	// ScreenUnknown is any screen that we do not recognize. Nothing may be typed into it.
	ScreenUnknown ScreenKind = iota
	// ScreenIdle and ScreenWorking have the input for a message.
	ScreenIdle
	ScreenWorking
	// ScreenPermission is a request to use a tool.
	ScreenPermission
	// ScreenStartUp is a question about how the session is set up, which no hook announces.
	ScreenStartUp
	// ScreenQuestion is any other menu.
	ScreenQuestion
)

// Screen is what we have read on a client's screen.
type Screen struct {
	Kind ScreenKind

	// Draft is the text that stands in the input. InputTop and InputBottom are the input's first and last row.
	Draft                 string
	InputTop, InputBottom int

	// Question is a menu's question in one line, and Text is all that the menu shows above its choices.
	Question, Text string
	// Command is the shell command that a request is about, if any.
	Command string
	// IsOneOfSeveral is true if the menu says that it belongs to a series of requests.
	IsOneOfSeveral bool
	// IsUnannounced is true for a question that comes during or after a turn, and fires no hook.
	IsUnannounced bool
	Choices       []string
	// NextKey is empty where a digit chooses. Otherwise that key moves the highlight on, and Enter chooses.
	NextKey     string
	Highlighted int
	// pointer is the index of the numbered choice that has the pointer.
	pointer int
}

// HasInput reports whether the screen takes a message.
func (s Screen) HasInput() bool { return s.Kind == ScreenIdle || s.Kind == ScreenWorking }

// HasMenu reports whether the screen asks a question.
func (s Screen) HasMenu() bool { return !s.HasInput() && s.Kind != ScreenUnknown }

var (
	// agreement leaves out the choices that grant more than was asked, such as "Yes, and don't ask again".
	agreement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(Yes|Yes, proceed( \(y\))?|Allow once|` +
			`Yes, I trust this (folder|repository)|Trust and continue|Trust folder \(.*)$`)
	})
	disagreement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(No|No, exit|No, quit|No, keep [\w ]+ mode|Don't trust)$`)
	})
)

// Yes returns the index of the choice that agrees to the question and to nothing more, or -1.
func (s Screen) Yes() int { return slices.IndexFunc(s.Choices, agreement().MatchString) }

// No returns the index of the choice that plainly declines, or -1.
func (s Screen) No() int { return slices.IndexFunc(s.Choices, disagreement().MatchString) }

// HasScreen reports whether we can read the client's screen. It is false for nil.
func (c *Client) HasScreen() bool { return c != nil && c.readScreen != nil }

// ReadScreen reads the text of the client's pane. It needs the text's styles only to tell a draft from a
// placeholder, and to find a highlighted choice.
func (c *Client) ReadScreen(styled string) Screen {
	if !c.HasScreen() {
		return Screen{}
	}
	return c.readScreen(parseRows(styled))
}

// numberedChoice matches a row such as "❯ 1. Yes", once its frame is removed.
var numberedChoice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[❯›●] +)?(\d)\. +(.*)$`)
})

// readMenu reads a menu with numbered choices. body is the part of the screen that the menu takes.
func readMenu(body rows) Screen {
	first := body.last(`^(?:[❯›●] +)?1\. `)
	if first < 0 {
		return Screen{}
	}
	menu := describeMenu(body[:first])
	for _, row := range body[first:] {
		match := numberedChoice().FindStringSubmatch(row.content())
		nextNumber := strconv.Itoa(len(menu.Choices) + 1)
		if match != nil && match[1] == nextNumber {
			if !strings.HasPrefix(match[0], match[1]) {
				menu.pointer = len(menu.Choices)
			}
			menu.Choices = append(menu.Choices, match[2])
		}
	}
	if len(menu.Choices) < 2 {
		return Screen{}
	}
	return menu
}

// describeMenu reads the rows above a menu's choices.
func describeMenu(head rows) Screen {
	menu := Screen{Kind: ScreenQuestion, Text: head.text()}
	menu.Question, _, _ = strings.Cut(menu.Text, "\n")
	if question := regexp.MustCompile(`(?m)^\pL.*?\?( |$)`).FindString(menu.Text); question != "" {
		menu.Question = strings.TrimSpace(question)
	}
	return menu
}

// startUpQuestion matches what clients ask before they work in a folder.
var startUpQuestion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\btrust\b|API key|sign in|log ?in\b|authenticat|` +
		`update available|text style|MCP server|hooks`)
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

// ruledInput finds an input that stands between the last two rules, and begins with mark.
func ruledInput(screen rows, mark string) (top, bottom int, found bool) {
	below := screen.lastAtEdge(`^───`)
	above := screen[:max(below, 0)].lastAtEdge(`^───`)
	return above + 1, below - 1, above >= 0 && strings.HasPrefix(screen[above+1].String(), mark)
}

// readInput reads the rows from top to bottom as a client's input. mark is the sign at which the input begins.
func readInput(screen rows, top, bottom int, mark string, isWorking bool) Screen {
	input := Screen{Kind: ScreenIdle, InputTop: top, InputBottom: bottom}
	if isWorking {
		input.Kind = ScreenWorking
	}
	for _, row := range screen[top : bottom+1] {
		input.Draft += row.typed() + "\n"
	}
	input.Draft = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(input.Draft), mark))
	return input
}

// Squeeze leaves out what a screen adds to a text when it wraps and frames it, so that the two can be compared.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if isPadding(r) {
			return -1
		}
		return r
	}, text)
}
