package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
)

func attachSpec() spec {
	return spec{
		name: "attach", group: working, make: of[attachCmd], isQuery: true,
		summary:  "Go to an agent's pane, or follow its log",
		examples: []string{"git agent-wt attach fix-login"},
	}
}

type attachCmd struct {
	TaskArg
}

func (c *attachCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	found, err := turn.Reach(ctx, loc, c.Task)
	if err == nil && found.IsQueued() {
		s.notify(false, found.Name+" is queued; waiting for it to start, and Ctrl-C leaves it in the queue")
		found, err = found.AwaitPane(ctx, loc)
	}
	switch {
	case ctx.Err() != nil:
		return outcome{exitCode: exitInterrupted}, nil
	case err != nil:
		return outcome{}, err
	case found.Pane.ID != "":
		return outcome{}, found.Pane.Attach(ctx)
	}
	ended, err := task.Logs(ctx, loc, found.Task, s.out.ForOutput(), found.Task.OffsetAfterSetup(loc.Store), true)
	if ctx.Err() != nil { // Ctrl-C is how one leaves
		return outcome{exitCode: exitInterrupted}, nil
	}
	if err == nil {
		s.notify(false, ended.Name+" "+endingText(task.Describe(loc.Store, ended)))
	}
	return outcome{}, err
}
