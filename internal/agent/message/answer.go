package message

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
)

// menuTime is how long a client ignores keys after its menu has appeared.
const menuTime = 700 * time.Millisecond

func isYes(text string) bool { return isOneOf(text, "y", "yes") }
func isNo(text string) bool  { return isOneOf(text, "n", "no") }

func isOneOf(text string, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(text)))
}

// digit returns the value of a text that is one digit.
func digit(text string) (value int, ok bool) {
	text = strings.TrimSpace(text)
	value, err := strconv.Atoi(text)
	return value, err == nil && len(text) == 1
}

// isChoice reports whether the text is meant for a menu, if there is one.
func isChoice(text string) bool {
	_, isDigit := digit(text)
	return isDigit || isYes(text) || isNo(text)
}

// answer acts on the menu that the client shows.
func (d delivery) answer(ctx context.Context, menu agent.Screen, text string) error {
	number, isDigit := digit(text)
	isSeveral := len(d.Questions) > 1 || menu.IsOneOfSeveral
	switch {
	case len(d.Questions) == 0 && !isDigit:
		return d.refuse("shows a menu that 'git agent-wt list' does not show")
	case len(d.Questions) > 0 && !shows(menu, d.Questions[0], isSeveral):
		return d.refuse("shows another question than " + strconv.Quote(d.Questions[0].Text))
	case isDigit && (number < 1 || number > len(menu.Choices)):
		return d.refuse("offers no choice " + strconv.Itoa(number))
	case isDigit:
		return d.choose(ctx, menu, number-1)
	case isYes(text) && menu.Yes() >= 0:
		return d.choose(ctx, menu, menu.Yes())
	case isNo(text) && menu.Kind == agent.ScreenPermission:
		return d.pressAt(ctx, menu, d.Client.Menu.Deny)
	case isNo(text) && menu.No() >= 0:
		return d.choose(ctx, menu, menu.No())
	case menu.Kind == agent.ScreenStartUp || menu.Kind == agent.ScreenPermission && isYes(text):
		return d.refuse("needs the digit of a choice: " + listChoices(menu))
	case isSeveral:
		return d.refuse("has several questions, which need yes, no or a digit first")
	}
	if err := d.pressAt(ctx, menu, d.Client.Menu.Close); err != nil {
		return err
	}
	screen, isReady, err := d.awaitSteady(ctx, pasteTime, agent.Screen.HasInput)
	if err != nil {
		return err
	}
	if !isReady || screen.Draft != "" {
		return d.refuse("has had its question declined, but shows no empty input")
	}
	return d.enter(ctx, screen, text)
}

func listChoices(menu agent.Screen) string {
	var choices []string
	for i, choice := range menu.Choices {
		choices = append(choices, strconv.Itoa(i+1)+" "+strconv.Quote(choice))
	}
	return strings.Join(choices, ", ")
}

// choose takes a choice by its index, wherever the user has left the highlight.
func (d delivery) choose(ctx context.Context, menu agent.Screen, choice int) error {
	if menu.NextKey == "" {
		return d.pressAt(ctx, menu, strconv.Itoa(choice+1))
	}
	for range menu.Choices {
		if menu.Highlighted == choice {
			return d.pressAt(ctx, menu, "Enter")
		}
		if menu.Highlighted < 0 {
			break
		}
		if err := d.pressAt(ctx, menu, menu.NextKey); err != nil {
			return err
		}
		menu.Highlighted = (menu.Highlighted + 1) % len(menu.Choices)
	}
	return d.refuse("shows a menu whose highlight we cannot see")
}

// pressAt presses a key if the client still shows that very menu, and waits until the menu has changed.
func (d delivery) pressAt(ctx context.Context, menu agent.Screen, key string) error {
	isSame := func(s agent.Screen) bool {
		return s.Kind == menu.Kind && s.Text == menu.Text && s.Highlighted == menu.Highlighted &&
			slices.Equal(s.Choices, menu.Choices)
	}
	_, isSteady, err := d.awaitSteady(ctx, menuTime, isSame)
	if err != nil {
		return err
	}
	if !isSteady {
		return d.refuse("no longer shows the question")
	}
	if err := d.Press(ctx, key); err != nil {
		return err
	}
	return d.confirm(ctx, "still shows the question", func(s agent.Screen) bool { return !isSame(s) })
}

// shows reports whether the menu is about the question.
func shows(menu agent.Screen, question agent.Question, isOneOfSeveral bool) bool {
	has := func(text string) bool { return strings.Contains(agent.Squeeze(menu.Text), agent.Squeeze(text)) }
	switch {
	case !question.IsPermission:
		return question.Text != "" && has(question.Text)
	case menu.Command != "":
		return isCommand(menu.Command, question.Subject)
	case menu.Kind != agent.ScreenPermission:
		return false
	case question.Subject == "" || question.Tool == "apply_patch":
		// The screen has other words for this request than the hook has, so only a single request is certain.
		return !isOneOfSeveral
	case path.IsAbs(question.Subject) && !isOneOfSeveral:
		return has(path.Base(question.Subject)) // the screen may have a relative path
	}
	return has(question.Subject)
}

// isCommand compares a command on the screen with a question's command. A question keeps only the start of a long one.
func isCommand(shown, asked string) bool {
	if mayBeCut := agent.Shorten(asked+"…") == asked; mayBeCut {
		return strings.HasPrefix(agent.Squeeze(shown), agent.Squeeze(asked))
	}
	return agent.Squeeze(shown) == agent.Squeeze(asked)
}
