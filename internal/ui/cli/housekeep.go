package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/housekeeping"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

func housekeepSpec() spec {
	return spec{
		name: housekeeping.Command, make: of[housekeepCmd],
	}
}

type housekeepCmd struct{}

func (*housekeepCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	proc.Yield()
	return outcome{}, housekeeping.Run(ctx, "", false)
}
