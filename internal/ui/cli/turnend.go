package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/ui/clienthook"
)

func turnEndSpec() spec {
	return spec{name: clienthook.TurnEndCommand, make: of[turnEndCmd], isQuery: true}
}

type turnEndCmd struct {
	Name string `arg:""`
	ID   string `arg:""`
}

func (c *turnEndCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	return outcome{}, clienthook.SaveTurn(ctx, w, c.Name, c.ID)
}
