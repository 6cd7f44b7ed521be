package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func initSpec() spec {
	return spec{
		name: "init", group: settings, make: of[initCmd], summary: "Write a commented .agent-wt.toml that fits the repository",
		detail: "On a terminal, it shows what it found and missed. It then offers to approve the hooks, try the " +
			"check, and connect your agent clients and your shell. Run it again for the steps that are left. " +
			"Without a terminal, or with --json, it only writes the file.",
		examples: []string{"git agent-wt init"},
	}
}

type initCmd struct {
	JSONFlag
}

func (*initCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	if !s.json && s.canAsk() && s.out.IsTerminal {
		return outcome{}, s.guide(ctx, w)
	}
	written, err := worktree.Init(ctx, w)
	return show(written, func() {
		s.out.Path(written.Path)
		for _, warning := range written.Warnings {
			s.notify(true, warning)
		}
		if written.NeedsTrust {
			s.notify(false, "read it, approve its hooks with 'git agent-wt trust', and commit it")
		} else {
			s.notify(false, "read it, and commit it")
		}
	}), err
}
