package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func waitSpec() spec {
	return spec{
		name: "wait", group: working, make: of[waitCmd], likeTimeout: true,
		summary: "Wait until tasks have ended and been cleaned up",
		detail: "It exits with the code of the first task that failed, or with 0. With --turn it exits with 0 once " +
			"each agent has answered its last message, and with 3 if an agent waits for you.",
		examples: []string{
			"git agent-wt wait tests docs", "git agent-wt wait --any --timeout 10m",
			"git agent-wt wait --turn fix-login",
		},
	}
}

type waitCmd struct {
	Tasks     []string        `arg:"" optional:"" name:"task" predictor:"task" help:"Give ids or names. The default is every task that has not ended."`
	Team      string          `placeholder:"T" predictor:"team" help:"Wait for the members of this team."`
	Turn      bool            `help:"Wait only until each agent has finished its turn, or waits for you."`
	Any       bool            `help:"Return as soon as one task has ended."`
	Attention bool            `help:"Also return when an agent waits for you. The exit code is then 0."`
	Timeout   config.Duration `placeholder:"TIME" help:"Give up after this long, with exit code 124. The tasks go on."`
	JSONFlag
}

func (c *waitCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	options := task.WaitOptions{
		Choice: task.Choice{Names: c.Tasks, Team: c.Team},
		Any:    c.Any, Attention: c.Attention, Timeout: time.Duration(c.Timeout),
	}
	if c.Turn {
		turns, err := turn.WaitForAll(ctx, loc, options)
		shown := show(turns, func() { s.printTurns(turns.Turns) })
		if err == nil {
			shown.exitCode, err = c.turnOutcome(turns.Turns)
		}
		return shown, err
	}
	ended, err := task.Wait(ctx, loc, options)
	if ended != nil && len(ended.Waiting) > 0 {
		return show(ended, func() {
			for _, waiter := range ended.Waiting {
				s.out.Labelled(waiter.Name, term.Yellow, term.ActivityText(waiter.Activity))
			}
		}), err
	}
	shown := show(ended, func() { s.printEndings(ended.Tasks) })
	if err == nil {
		shown.exitCode, err = task.Outcome(ended.Tasks...)
	}
	return shown, err
}

// exitNeedsUser is the exit code of wait --turn for an agent that waits for the user. It is that of a refusal.
const exitNeedsUser = 3

// turnOutcome returns the exit code and the error of the first turn that is not done.
func (c *waitCmd) turnOutcome(turns []*turn.Turn) (int, error) {
	for _, t := range turns {
		switch {
		case t.Outcome == turn.NeedsUser && !c.Attention:
			return exitNeedsUser, t.Err()
		case t.Outcome == turn.Ended && t.Task != nil:
			return phrase.Or(t.Task.ExitCode, 0), t.Err()
		case t.Outcome == turn.Ended:
			return 0, t.Err()
		}
	}
	return 0, nil
}

func (s *invocation) printTurns(turns []*turn.Turn) {
	if len(turns) == 0 {
		s.notify(false, "no agent runs; 'git agent-wt tasks' shows how the tasks ended")
	}
	for _, t := range turns {
		words := strings.Join(strings.Fields(phrase.Or(t.Message, "")), " ")
		s.out.Labelled(t.Name, term.StateStyle(string(t.Outcome)), strings.TrimSuffix(string(t.Outcome)+": "+words, ": "))
	}
}

func (s *invocation) printEndings(tasks []*task.Task) {
	if len(tasks) == 0 {
		s.notify(false, "no task is at work; 'git agent-wt tasks' shows how the others ended")
	}
	for _, t := range tasks {
		text := strings.TrimSuffix(endingText(t)+"; "+worktreeText(t), "; ")
		s.out.Labelled(t.Name, term.StateStyle(string(t.State)), text)
		for _, warning := range slices.Compact(t.Warnings) {
			s.notify(true, t.Name+": "+warning)
		}
	}
}
