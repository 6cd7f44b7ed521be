package tmux

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Status is the state of a pane at one moment.
type Status struct {
	// PID is the pane's first process.
	PID int
	// TakesInput is false for a pane whose program has ended, or whose input is turned off.
	TakesInput bool
	// CursorRow counts from 0.
	CursorRow int
	// Screen is what StyledScreen returns.
	Screen string
}

// Status looks at the pane.
func (p Pane) Status(ctx context.Context) (Status, error) {
	const format = "#{pane_pid} #{cursor_y} #{pane_dead} #{pane_input_off}"
	output, err := p.describe(ctx, format, ";", "capture-pane", "-p", "-e", "-t", p.ID)
	if err != nil {
		return Status{}, err
	}
	var status Status
	var isDead, isOff bool
	facts, screen, _ := strings.Cut(output, "\n")
	if _, err := fmt.Sscan(facts, &status.PID, &status.CursorRow, &isDead, &isOff); err != nil {
		return Status{}, fmt.Errorf("tmux describes the pane %s as %q: %w", p.ID, facts, err)
	}
	status.TakesInput, status.Screen = !isDead && !isOff, screen
	return status, nil
}

// Typable leaves out the control characters of a text, which a program would take for keys.
func Typable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Paste enters text as one piece, without Enter.
func (p Pane) Paste(ctx context.Context, text string) error { return p.write(ctx, Typable(text), "-p") }

// Type is like Paste, but enters a single character as a key, since a program's menu may ignore pasted text.
func (p Pane) Type(ctx context.Context, text string) error {
	if text = Typable(text); utf8.RuneCountInString(text) == 1 {
		return p.write(ctx, text)
	}
	return p.Paste(ctx, text)
}

func (p Pane) write(ctx context.Context, text string, flags ...string) error {
	buffer := fmt.Sprint("agent-wt-", os.Getpid())
	_, err := p.run(ctx, text, slices.Concat(
		[]string{"load-buffer", "-b", buffer, "-", ";"},
		[]string{"copy-mode", "-q", "-t", p.ID, ";"},
		[]string{"paste-buffer", "-d", "-b", buffer, "-t", p.ID}, flags,
	)...)
	return err
}

// Keyboard presses keys in one pane, and in no other.
type Keyboard struct {
	pane Pane
	// before and after are the commands around each key.
	before, after []string
}

// Keyboard prepares to press keys, so that each then takes a single call of tmux.
//
// Under synchronize-panes, a key would reach every pane of the window. The option is therefore turned off for the
// key, within one list of commands, which tmux runs without a break.
func (p Pane) Keyboard(ctx context.Context) (Keyboard, error) {
	const option = "synchronize-panes"
	keyboard := Keyboard{pane: p, before: []string{"copy-mode", "-q", "-t", p.ID, ";"}}
	output, err := p.describe(ctx, "#{pane_synchronized}", ";", "show-options", "-pqv", "-t", p.ID, option)
	isSynchronized, ownValue, _ := strings.Cut(output, "\n")
	if err != nil || isSynchronized != "1" {
		return keyboard, err
	}
	keyboard.before = append(keyboard.before, "set-option", "-p", "-t", p.ID, option, "off", ";")
	keyboard.after = []string{";", "set-option", "-pu", "-t", p.ID, option}
	if strings.TrimSpace(ownValue) == "on" {
		keyboard.after = []string{";", "set-option", "-p", "-t", p.ID, option, "on"}
	}
	return keyboard, nil
}

// Press sends one key, by tmux's name for it.
func (k Keyboard) Press(ctx context.Context, key string) error {
	_, err := k.pane.run(ctx, "", slices.Concat(k.before, []string{"send-keys", "-t", k.pane.ID, key}, k.after)...)
	return err
}
