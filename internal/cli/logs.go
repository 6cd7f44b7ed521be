package cli

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/internal/task"
)

func logsSpec() spec {
	return spec{
		name: "logs", group: working, make: of[logsCmd], isQuery: true, summary: "Print a background task's output",
		detail:   "With --json it prints the task, whose logPath names the file.",
		examples: []string{"git agent-wt logs -f tests"},
	}
}

type logsCmd struct {
	TaskArg
	Follow bool `short:"f" help:"Go on until the task has ended."`
	JSONFlag
}

func (c *logsCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	record, err := task.Find(ctx, loc, c.Task)
	if err != nil {
		return outcome{}, err
	}
	var to io.Writer = s.out.File
	if s.json {
		to = io.Discard
	}
	if record, err = task.Logs(ctx, loc, record, to, 0, c.Follow); record == nil {
		return outcome{}, err
	}
	return show(task.Describe(loc.Store, record), func() {
		if record.Problem != nil {
			s.notify(true, record.Problem.Message)
		}
	}), err
}
