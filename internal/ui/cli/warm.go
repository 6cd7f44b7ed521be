package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

func warmSpec() spec {
	return spec{
		name: "warm", group: worktrees, make: of[warmCmd],
		summary: "Keep spare checkouts ready, so that add is instant",
		detail: "It waits until the spares are ready and hooks.prepare has run in them. From then on they are " +
			"refilled in the background, and kept near the base. After 'warm 0', nothing is installed in the " +
			"background until you run warm again.",
		examples: []string{"git agent-wt warm 4", "git agent-wt warm 0"},
	}
}

type warmCmd struct {
	N int `arg:"" optional:"" default:"2" help:"Keep this many spares. The default is 2, and 0 deletes them."`
	JSONFlag
}

func (c *warmCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	warmed, err := pool.Warm(ctx, w, c.N)
	return show(warmed, func() { s.out.Line("%s ready", phrase.Count(warmed.Spares, "spare")) }), err
}
