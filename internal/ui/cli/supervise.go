package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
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
	return outcome{}, app.Supervise(ctx, c.Store, c.ID, console)
}
