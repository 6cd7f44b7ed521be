package cli

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-wt/git-agent-wt/internal/agent/message"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func sendSpec() spec {
	return spec{
		name: "send", group: working, make: of[sendCmd], isQuery: true,
		summary: "Type a message into an agent's pane",
		detail: "If the agent is asking the question that list shows, 'yes' allows the action, 'no' refuses it, and " +
			"a digit chooses an option. Any other text refuses the action, and is then sent. The command reads " +
			"the client's screen first, and types only while the agent is the pane's foreground program. If it " +
			"cannot be sure what the text would do, it exits with 3 and says how to attach. If the agent has no " +
			"live pane, it exits with 1 and says how to resume it.",
		examples: []string{`git agent-wt send fix-login "use the new API"`, "cat review.txt | git agent-wt send fix-login -"},
	}
}

type sendCmd struct {
	Task string   `arg:"" predictor:"task" help:"Give the task's id or name."`
	Text []string `arg:"" help:"Type this message, and then Enter. A single - reads it from stdin."`
	Raw  bool     `help:"Type without reading the screen first. Use this if a client's screen is not recognised."`
	// Question is for watch, where the question may change while the user types the reply.
	Question *string `hidden:"" help:"Answer no other question than this."`
	JSONFlag
}

// sent is the result of send. Resume is set for an agent that has no live pane.
type sent struct {
	Name   string  `json:"name"`
	Sent   bool    `json:"sent"`
	Resume *string `json:"resume"`
}

func (c *sendCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	text, err := c.text(ctx, s)
	if err != nil {
		return outcome{}, err
	}
	found, err := turn.ReachStarted(ctx, loc, c.Task)
	if err != nil {
		return outcome{}, err
	}
	if found.Pane.ID != "" {
		to := found.Recipient(loc)
		options := message.Options{MayAnswer: c.mayAnswer(to), Raw: c.Raw}
		err := found.Send(ctx, loc, to, text, options)
		return show(&sent{Name: found.Name, Sent: err == nil}, func() {}), err
	}
	line := "git agent-wt resume " + shellescape.Quote(found.Name)
	if found.Task.Preset != nil {
		line += " --prompt " + shellescape.Quote(text)
	}
	when := "run"
	if !found.Task.Over() {
		when = "once it has ended, run"
	}
	failure := fault.New(fault.Failed, "%s has no live pane", found.Name).Try("%s: %s", when, line)
	if found.IsQueued() && found.Task.Mode == task.InTmux {
		failure = fault.New(fault.Failed, "%s is queued, and has no pane yet", found.Name).
			Try("send the message once it has started; 'git agent-wt attach %s' waits for that", found.Name)
	}
	return show(&sent{Name: found.Name, Resume: &line}, func() {}), failure
}

// mayAnswer is false if the agent asks something else than what the user has seen.
func (c *sendCmd) mayAnswer(to message.Recipient) bool {
	return c.Question == nil || len(to.Questions) > 0 && to.Questions[0].Text == *c.Question
}

// text returns the message. The line break at the end of stdin is no part of it.
func (c *sendCmd) text(ctx context.Context, s *invocation) (string, error) {
	if !slices.Equal(c.Text, []string{"-"}) {
		return strings.Join(c.Text, " "), nil
	}
	if term.NewStream(os.Stdin).IsTerminal {
		s.notify(false, "type the message, and end it with Ctrl-D")
	}
	data, err := unlessInterrupted(ctx, func() ([]byte, error) {
		decoded := transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))
		return io.ReadAll(io.LimitReader(decoded, message.MaxLength+1))
	})
	if err != nil || len(data) > message.MaxLength {
		return string(data), err // message.Send refuses a text that is too long
	}
	text := strings.TrimRight(string(data), "\r\n")
	if text == "" {
		return "", fault.New(fault.Usage, "stdin has no message").Try("pipe the text in, or give it as an argument")
	}
	return text, nil
}
