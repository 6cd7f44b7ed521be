package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/dashboard"
)

func watchSpec() spec {
	return spec{
		name: "watch", group: working, make: of[watchCmd], isQuery: true, handlesSignals: true,
		summary: "See who needs you, and act, from one live screen",
		detail: "Those that need you come first. Keys start agents, scroll their diffs and logs, and review, fix " +
			"and land their work. ? lists the keys. Under awt, Enter moves your shell to the selected worktree.",
		examples: []string{"git agent-wt watch", "git agent-wt watch --team api"},
	}
}

type watchCmd struct {
	Team string `placeholder:"T" predictor:"team" help:"Only the worktrees of this team's tasks."`
	ShellFlags
}

func (c *watchCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	if !s.hasTerminal() {
		return outcome{}, fault.New(fault.Usage, "watch needs a terminal").Try("use 'git agent-wt list', or 'git agent-wt wait --attention'")
	}
	chosen, err := dashboard.Run(ctx, w, dashboard.Options{Team: c.Team, CanMoveShell: c.Shell != ""})
	if chosen == "" {
		c.leaveIfGone(ctx, s)
		return outcome{}, err
	}
	return (&enterCmd{Name: chosen, SessionFlags: SessionFlags{ShellFlags: c.ShellFlags}}).run(ctx, s)
}
