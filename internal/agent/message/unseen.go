package message

import (
	"context"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// sendUnseen sends to a client whose screen is not read. Only its hooks tell whether a menu is open.
func (d delivery) sendUnseen(ctx context.Context, text string, options Options) error {
	if len(d.Questions) == 0 {
		return d.typeUnseen(ctx, text)
	}
	if !options.MayAnswer {
		return d.refuse("waits for an answer to a question")
	}
	_, isDigit := digit(text)
	switch asksPermission := d.Questions[0].IsPermission; {
	case asksPermission && isYes(text):
		return d.pressUnseen(ctx, d.Client.Menu.Allow)
	case asksPermission && isNo(text):
		return d.pressUnseen(ctx, d.Client.Menu.Deny)
	case isDigit:
		return d.pressUnseen(ctx, strings.TrimSpace(text))
	case len(d.Questions) > 1:
		return d.refuse("has several questions, which need yes, no or a digit first")
	}
	if err := d.pressUnseen(ctx, d.Client.Menu.Close); err != nil {
		return err
	}
	time.Sleep(time.Second) // the client must have closed the menu, and no hook says when
	return d.typeUnseen(ctx, text)
}

// typeUnseen types the text and presses Enter, whatever the screen shows.
func (d delivery) typeUnseen(ctx context.Context, text string) error {
	before, err := d.status(ctx)
	if err != nil {
		return err
	}
	if text != "" {
		if err := d.Pane.Type(ctx, text); err != nil {
			return err
		}
		d.awaitEcho(ctx, before.Screen, text)
		time.Sleep(pasteTime)
	}
	err = d.pressUnseen(ctx, "Enter")
	// A program that reads a single key may have ended on it, and needs no Enter.
	if err != nil && len(text) == 1 && d.Process.Life() == proc.Dead {
		return nil
	}
	return err
}

func (d delivery) pressUnseen(ctx context.Context, key string) error {
	if _, err := d.status(ctx); err != nil {
		return err
	}
	return d.Press(ctx, key)
}

// awaitEcho waits until the end of the text appears on the screen, which shows that the program has read it.
// It gives up after a few seconds, since a program may hide its input or fold a long paste.
func (d delivery) awaitEcho(ctx context.Context, before, text string) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return
	}
	last := []rune(words[len(words)-1])
	end := string(last[max(len(last)-8, 0):])
	for began := time.Now(); time.Since(began) < redrawTime; time.Sleep(lookInterval) {
		now, err := d.Pane.StyledScreen(ctx)
		if err != nil || strings.Count(ansi.Strip(now), end) > strings.Count(ansi.Strip(before), end) {
			return
		}
	}
}
