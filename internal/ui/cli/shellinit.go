package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/run/session"
)

func shellInitSpec() spec {
	return spec{
		name: "shell-init", group: connect, make: of[shellInitCmd],
		summary: "Print the awt function and completions for a shell",
		detail: "The function awt is short for git agent-wt, and can also move the shell that you are in. It does " +
			"so for enter, exit and watch, and when merge or remove takes away the worktree that you are in.",
		examples: []string{`eval "$(git agent-wt shell-init bash)"`, "git agent-wt shell-init fish | source"},
	}
}

type shellInitCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"Choose bash, zsh or fish."`
}

func (c *shellInitCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	return outcome{text: func() { s.out.Raw(session.Init(c.Shell) + completionScript(c.Shell)) }}, nil
}
