package cli

import (
	"context"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/run/session"
)

func exitSpec() spec {
	return spec{
		name: "exit", group: working, make: of[exitCmd],
		summary:  "Leave the session's worktree, and keep or remove it",
		detail:   "If the removal is refused, the session stays in the worktree.",
		examples: []string{"git agent-wt exit --remove", "git agent-wt exit --session 42 --json"},
	}
}

type exitCmd struct {
	Keep           bool `xor:"fate" help:"Keep the worktree. This is the default."`
	Remove         bool `xor:"fate" help:"Remove the worktree, if this session created it and it holds no work."`
	DiscardChanges bool `help:"Let --remove take uncommitted files and unpushed commits too."`
	SessionFlags
	JSONFlag
}

func (c *exitCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if main := os.Getenv("AGENT_WT_MAIN"); err != nil && main != "" { // the worktree may be broken or gone
		loc, err = s.open(ctx, main)
		s.loc = loc
	}
	if err != nil {
		return outcome{}, err
	}
	caller, err := c.caller(ctx, s)
	if err != nil {
		return outcome{}, err
	}
	moved, err := session.Exit(ctx, loc, caller, session.ExitOptions{Remove: c.Remove, DiscardChanges: c.DiscardChanges, ByAwt: c.Shell != ""})
	return c.deliver(s, moved, err)
}
