package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func adoptSpec() spec {
	return spec{
		name: "adopt", group: worktrees, make: of[adoptCmd], summary: "Take over worktrees that other tools made",
		detail:   "They stay where they are, and their branches are never deleted.",
		examples: []string{"git agent-wt adopt .claude/worktrees/*"},
	}
}

type adoptCmd struct {
	Paths []string `arg:"" name:"path" predictor:"dir" help:"Give the directories of the worktrees."`
	JSONFlag
}

func (c *adoptCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	adopted, err := worktree.Adopt(ctx, w, c.Paths)
	return show(adopted, func() {
		for _, info := range adopted.Worktrees {
			s.out.Line("adopted %s as %s", info.Path, info.Name)
		}
	}), err
}
