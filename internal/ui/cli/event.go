package cli

import (
	"context"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/ui/clienthook"
)

func eventSpec() spec {
	return spec{
		name: "event", group: connect, make: of[eventCmd], isQuery: true, isForPrograms: true,
		summary: "Serve the hooks of an agent client's session",
		detail: "An agent client calls this command, and passes the event on stdin. In a worktree that this tool " +
			"manages, it records what the agent is doing, takes a checkpoint before a shell command, and " +
			"refuses a write into another checkout. It always exits with 0.",
		examples: []string{`echo '{"hook_event_name": "Stop"}' | git agent-wt event claude-code`},
	}
}

type eventCmd struct {
	Client string `arg:"" enum:"claude-code,codex,gemini,opencode" help:"Name the calling client: claude-code, codex, gemini or opencode."`
}

func (c *eventCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	s.explainWait("a client's event")
	answer, err := unlessInterrupted(ctx, func() (string, error) { return clienthook.ServeEvent(ctx, c.Client, os.Stdin) })
	if err != nil { // any other exit code could block the agent
		s.notify(true, err.Error())
	}
	return outcome{text: func() { s.out.Raw(answer) }}, nil
}
