package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

func warmSpec() spec {
	return spec{
		name: "warm", group: worktrees, make: of[warmCmd], summary: "Keep spare checkouts ready, so that add is instant",
		detail:   "It waits until they are ready, and hooks.prepare has run in them. From then on the background refills them, and keeps them near the base. After warm 0, nothing is installed in the background until the next warm.",
		examples: []string{"git agent-wt warm 4", "git agent-wt warm 0"},
	}
}

type warmCmd struct {
	N int `arg:"" optional:"" default:"2" help:"How many. The default is 2, and 0 drops them."`
	JSONFlag
}

func (c *warmCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	warmed, err := pool.WarmAndPrepare(ctx, w, c.N)
	return show(warmed, func() { s.out.Line("%s ready", phrase.Count(warmed.Spares, "spare")) }), err
}
