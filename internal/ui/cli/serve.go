package cli

import (
	"context"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

func serveSpec() spec {
	return spec{
		name: "serve", group: working, make: of[serveCmd], isForPrograms: true,
		summary:  "Serve a remote task on its host, on stdin and stdout",
		detail:   "A host's launcher starts it for you. By hand, it only shows that the host has the program.",
		examples: []string{"git agent-wt serve < /dev/null"},
	}
}

type serveCmd struct{}

func (*serveCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	return outcome{}, app.ServeRemote(ctx, os.Stdin, s.out.File, s.version)
}
