package cli

import (
	"context"
	"runtime/debug"

	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

func housekeepSpec() spec {
	return spec{
		name: app.HousekeepCommand, make: of[housekeepCmd],
	}
}

type housekeepCmd struct{}

func (*housekeepCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	// Recycling holds an entry for every tracked file. Nobody waits for it, so it trades a little time for memory.
	debug.SetGCPercent(25)
	return outcome{}, app.Housekeep(ctx)
}
