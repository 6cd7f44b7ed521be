package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func waitSpec() spec {
	return spec{
		name: "wait", group: working, make: of[waitCmd], likeTimeout: true, summary: "Wait until tasks have ended and been cleaned up",
		detail:   "It exits with the first code that is not 0.",
		examples: []string{"git agent-wt wait tests docs", "git agent-wt wait --any --timeout 10m"},
	}
}

type waitCmd struct {
	Tasks     []string        `arg:"" optional:"" name:"task" predictor:"task" help:"Ids or names. Left out, all that have not ended."`
	Team      string          `placeholder:"T" predictor:"team" help:"Wait for the members of this team."`
	Any       bool            `help:"Return when the first has ended."`
	Attention bool            `help:"Also return, with 0, when an agent waits for you, and name it."`
	Timeout   config.Duration `placeholder:"TIME" help:"Give up after this long, with exit code 124. The tasks go on."`
	JSONFlag
}

func (c *waitCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	ended, err := task.Wait(ctx, loc, task.WaitOptions{Choice: task.Choice{Names: c.Tasks, Team: c.Team}, Any: c.Any, Attention: c.Attention, Timeout: time.Duration(c.Timeout)})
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
