package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

func housekeepSpec() spec {
	return spec{
		name: app.HousekeepCommand, make: of[housekeepCmd],
	}
}

type housekeepCmd struct{}

func (*housekeepCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	return outcome{}, app.Housekeep(ctx)
}
