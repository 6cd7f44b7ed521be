// Package message gives text to an agent through its tmux pane. Send is the only way in.
//
// A key means what the screen makes of it: Enter sends a message, but it also allows a command. So each key follows a
// fresh look at the pane, and whatever that look cannot confirm is refused.
package message

import (
	"context"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// MaxLength is the most bytes that a message may have.
const MaxLength = 256 << 10

// Recipient is an agent in a pane.
type Recipient struct {
	// Name is the argument with which attach finds it.
	Name    string
	Pane    tmux.Pane
	Process proc.ID
	// Client is nil for a program that is none of the clients.
	Client *agent.Client
	// Questions are those that wait for an answer. The first is the one that list shows.
	Questions []agent.Question
}

// Options say how to send. The zero value delivers a message, and leaves any question alone.
type Options struct {
	// MayAnswer lets the text answer the recipient's first question. Yes, no and a digit then choose, and other text
	// declines the question before it is sent.
	MayAnswer bool
	// Raw trusts the client's hooks, and does not read its screen.
	Raw bool
}

// Send gives the text to the agent as one message, however many lines it has. An agent that is working finds it in
// its queue. When Send cannot be sure what the text would do, it returns an error with the code fault.Refused.
func Send(ctx context.Context, s store.Store, to Recipient, text string, options Options) error {
	if len(text) > MaxLength {
		return fault.New(fault.Usage, "the message is longer than %d KiB", MaxLength>>10).
			Try("put the text in a file, and send its path")
	}
	text = tmux.Typable(text)
	return s.With(ctx, PaneLock(to.Pane), func() error {
		keyboard, err := to.Pane.Keyboard(ctx)
		if err != nil {
			return err
		}
		d := delivery{Recipient: to, Keyboard: keyboard}
		switch {
		case !to.Client.HasScreen():
			return d.typeUnseen(ctx, text)
		case options.Raw:
			return d.sendUnseen(ctx, text, options)
		}
		return d.send(ctx, text, options)
	})
}

// delivery is one call of Send, which holds the pane's lock.
type delivery struct {
	Recipient
	tmux.Keyboard
}

func (d delivery) send(ctx context.Context, text string, options Options) error {
	switch trimmed := strings.TrimSpace(text); {
	case trimmed == "":
		return fault.New(fault.Usage, "the message is empty").Try("give the text to send")
	case strings.HasPrefix(trimmed, "!"):
		return d.refuse("would run a message that starts with ! as a shell command")
	}
	screen, isKnown, err := d.await(ctx, redrawTime, func(s agent.Screen) bool { return s.Kind != agent.ScreenUnknown })
	switch {
	case err != nil:
		return err
	case !isKnown:
		return d.refuse("shows a screen that we do not know").
			Try("look with '%s'; --raw sends without this check", d.attachLine())
	case screen.HasMenu() && options.MayAnswer:
		return d.answer(ctx, screen, text)
	case options.MayAnswer && isChoice(text) && (len(d.Questions) > 0 || screen.Kind == agent.ScreenWorking):
		return d.refuse("shows no question to answer")
	}
	return d.enter(ctx, screen, text)
}

// enter puts a message into the client's empty input, and submits it.
func (d delivery) enter(ctx context.Context, screen agent.Screen, text string) error {
	switch {
	case !screen.HasInput():
		return d.refuse("waits for an answer to a question")
	case screen.Draft != "":
		return d.refuse("has a draft in its input, which the message would join")
	}
	if err := d.Pane.Paste(ctx, withPlainEnd(text)); err != nil {
		return err
	}
	hasDraft := func(s agent.Screen) bool { return s.HasInput() && s.Draft != "" }
	_, isReady, err := d.awaitSteady(ctx, pasteTime, hasDraft)
	if err != nil {
		return err
	}
	if !isReady {
		return d.refuse("did not get ready for Enter, so the message may be left in its input")
	}
	if err := d.Press(ctx, "Enter"); err != nil {
		return err
	}
	return d.confirm(ctx, "the message still stands in its input", func(s agent.Screen) bool { return !hasDraft(s) })
}

// withPlainEnd adds a space after a last word that would change the meaning of Enter. A word such as @file opens a
// list of completions, and a backslash asks for another line.
func withPlainEnd(text string) string {
	if lastWord := text[strings.LastIndexAny(text, " \t\n")+1:]; strings.ContainsAny(lastWord, `@/$#:\`) {
		return text + " "
	}
	return text
}

// How long a client may take to draw a screen that we know, and to react to a key.
const (
	redrawTime   = 3 * time.Second
	reactionTime = 10 * time.Second
)

// pasteTime is how long a client goes on taking Enter for a part of the text that was pasted.
const pasteTime = 250 * time.Millisecond

func (d delivery) attachLine() string { return "git agent-wt attach " + shellescape.Quote(d.Name) }

// refuse says why nothing was sent. The reason continues a sentence that starts with the agent's name.
func (d delivery) refuse(reason string) *fault.Error {
	return fault.New(fault.Refused, "not sent: %s %s", d.Name, reason).Try("go to its pane with '%s'", d.attachLine())
}

// DeliveryLock is held while a message is on its way to the agent whose reports have that key.
func DeliveryLock(key string) store.LockName { return store.ItemLock("deliver", key) }

// PaneLock is held while a message is typed into a pane.
func PaneLock(pane tmux.Pane) store.LockName {
	return store.ItemLock("pane", disk.TextDigest(pane.Socket+pane.ID))
}
