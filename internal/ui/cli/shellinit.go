package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/run/session"
)

func shellInitSpec() spec {
	return spec{
		name: "shell-init", group: connect, make: of[shellInitCmd], summary: "Print the awt function and completions for a shell",
		detail:   "awt is short for git agent-wt, and can move the shell that you are in: on enter and exit, from watch, and out of a worktree that merge or remove takes away.",
		examples: []string{`eval "$(git agent-wt shell-init bash)"`, "git agent-wt shell-init fish | source"},
	}
}

type shellInitCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *shellInitCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	return outcome{text: func() { s.out.Raw(session.Init(c.Shell) + completionScript(c.Shell)) }}, nil
}
