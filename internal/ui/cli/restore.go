package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func restoreSpec() spec {
	return spec{
		name: "restore", group: worktrees, make: of[restoreCmd],
		summary: "Bring a removed worktree back from the trash",
		detail: "Its files, index, HEAD, branch and reflogs all come back, and so does a paused merge or rebase. If " +
			"pre-remove ran, post-create runs again. Whatever pre-remove tore down, such as a database, comes " +
			"back empty.",
		examples: []string{"git agent-wt restore fix-login", "git agent-wt restore fix-login --as first-try"},
	}
}

type restoreCmd struct {
	Name string `arg:"" predictor:"trash" help:"Give a trash id, or a name to restore its newest removal."`
	As   string `placeholder:"NEW" help:"Restore the worktree under this name."`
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
