package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/ui/mcp"
)

func mcpSpec() spec {
	return spec{
		name: "mcp", group: connect, make: of[mcpCmd],
		summary:  "Serve worktree tools to an MCP client, on stdin and stdout",
		detail:   "A connection removes only the worktrees that it created, and can neither force a removal nor empty the trash.",
		examples: []string{"git agent-wt mcp", "git agent-wt mcp --allow-run"},
	}
}

type mcpCmd struct {
	AllowRun bool `help:"Offer the tool run_task, which runs commands outside the client's sandbox."`
}

func (c *mcpCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	s.explainWait("an MCP client")
	return outcome{}, mcp.Serve(ctx, mcp.Options{Version: s.version, Console: s.console(), AllowRun: c.AllowRun})
}
