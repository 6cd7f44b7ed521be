package cli

import (
	"context"
	"io"
	"math"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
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
	Follow bool  `short:"f" help:"Keep printing until the task has ended."`
	Lines  *uint `short:"n" xor:"part" placeholder:"N" help:"Print only the last N lines."`
	All    bool  `xor:"part" help:"Also print the output of setup when it is long."`
	JSONFlag
}

func (c *logsCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	record, err := task.FindLogged(ctx, loc, c.Task)
	if err != nil {
		return outcome{}, err
	}
	to := s.out.ForOutput()
	if s.json {
		to = io.Discard
	}
	record, err = task.Logs(ctx, loc, record, to, c.offset(s, record), c.Follow)
	if record == nil {
		return outcome{}, err
	}
	return show(task.Describe(loc.Store, record), func() {
		if record.Problem != nil {
			s.notify(true, record.Problem.Message)
		}
	}), err
}

func (c *logsCmd) offset(s *invocation, record *task.Record) int64 {
	if c.Lines != nil {
		return task.OffsetOfLast(s.loc.Store, record.ID, int(min(*c.Lines, math.MaxInt32)))
	}
	offset := record.OffsetAfterSetup(s.loc.Store)
	if c.All || offset == 0 {
		return 0
	}
	s.notify(false, "setup's output is left out; --all shows it")
	return offset
}
