package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/ui/clienthook"
)

func subagentsSpec() spec { return spec{name: clienthook.SubagentsCommand, make: of[subagentsCmd]} }

type subagentsCmd struct {
	Session string `arg:""`
}

func (c *subagentsCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	return outcome{}, clienthook.RemoveSubagentWorktrees(ctx, w, c.Session)
}
