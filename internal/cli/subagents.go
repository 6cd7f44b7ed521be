package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/clients"
)

func subagentsSpec() spec { return spec{name: clients.SubagentsCommand, make: of[subagentsCmd]} }

type subagentsCmd struct {
	Session string `arg:""`
}

func (c *subagentsCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	return outcome{}, clients.RemoveSubagentWorktrees(ctx, w, c.Session)
}
