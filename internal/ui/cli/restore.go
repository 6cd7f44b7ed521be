package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func restoreSpec() spec {
	return spec{
		name: "restore", group: worktrees, make: of[restoreCmd], summary: "Undo a removal",
		detail: "Files, index, HEAD, branch, reflogs and a paused operation all come back. " +
			"If pre-remove ran, post-create runs again, and what was torn down comes back empty.",
		examples: []string{"git agent-wt restore fix-login", "git agent-wt restore fix-login --as first-try"},
	}
}

type restoreCmd struct {
	Name string `arg:"" predictor:"trash" help:"A name, for its newest removal, or a trash id."`
	As   string `placeholder:"NEW" help:"Restore it under this name."`
	JSONFlag
}

func (c *restoreCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	added, err := worktree.Restore(ctx, w, c.Name, c.As, nil)
	return show(added, func() { s.out.Path(added.Path) }), err
}
