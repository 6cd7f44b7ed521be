package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

func stopSpec() spec {
	return spec{
		name: "stop", group: working, make: of[stopCmd], summary: "End tasks and all their processes, and keep their work",
		detail:   "What is left 5 seconds after SIGTERM is killed.",
		examples: []string{"git agent-wt stop tests"},
	}
}

type stopCmd struct {
	Tasks []string `arg:"" optional:"" name:"task" predictor:"task" help:"Ids or names. Left out, that of the worktree that you stand in."`
	Team  string   `placeholder:"T" predictor:"team" help:"Stop the members of this team."`
	All   bool     `help:"Stop every task that is still at work."`
	JSONFlag
}

func (c *stopCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	switch isNamed := len(c.Tasks) > 0 || c.Team != ""; {
	case c.All && isNamed:
		return outcome{}, fault.New(fault.Usage, "--all cannot go with names or --team").Try("give one or the other")
	case !c.All && !isNamed:
		c.Tasks = []string{""}
	}
	stopped, err := task.Stop(ctx, loc, task.Choice{Names: c.Tasks, Team: c.Team})
	return show(stopped, func() { s.printEndings(stopped.Tasks) }), err
}
