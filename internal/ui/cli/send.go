package cli

import (
	"context"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

func sendSpec() spec {
	return spec{
		name: "send", group: working, make: of[sendCmd], isQuery: true,
		summary: "Type a message into an agent's pane",
		detail: "When the agent asks for permission, yes allows it, no refuses, a digit chooses, and other words refuse and are then sent. " +
			"For an agent that has no live pane, it exits with 1 and gives the resume line.",
		examples: []string{`git agent-wt send fix-login "use the new API"`},
	}
}

type sendCmd struct {
	Task string   `arg:"" predictor:"task" help:"Its id or name."`
	Text []string `arg:"" help:"The message. Enter follows it."`
	JSONFlag
}

// sent is the result of send. Resume is set where nothing was sent.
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
	found, err := overview.Reach(ctx, loc, c.Task)
	if err != nil {
		return outcome{}, err
	}
	text := strings.Join(c.Text, " ")
	if found.Pane.ID != "" {
		err := found.Report.Answer(ctx, found.Pane, text)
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
	return show(&sent{Name: found.Name, Resume: &line}, func() {}), fault.New(fault.Failed, "%s has no live pane", found.Name).Try("%s: %s", when, line)
}
