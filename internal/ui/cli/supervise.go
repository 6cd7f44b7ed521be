package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/run/remote"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

func superviseSpec() spec {
	return spec{
		name: task.SuperviseCommand, make: of[superviseCmd], handlesSignals: true,
	}
}

type superviseCmd struct {
	Store string `arg:""`
	ID    string `arg:""`
}

func (c *superviseCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	console := s.console()
	console.Notify = nil // the result carries the warnings, and the log is the command's
	run, err := task.TakeOver(ctx, c.Store, c.ID, console)
	if run == nil {
		return outcome{}, err
	}
	s.loc = run.Loc
	if run.Isolation == task.Remote {
		remote.Supervise(ctx, run)
	} else {
		run.Finish(ctx, run.Execute(ctx))
	}
	return outcome{}, nil
}
