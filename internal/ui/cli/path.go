package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func pathSpec() spec {
	return spec{
		name: "path", group: worktrees, make: of[pathCmd], isQuery: true, summary: "Print a worktree's path",
		examples: []string{`p=$(git agent-wt path fix-login) && cd "$p"`},
	}
}

type pathCmd struct {
	NameArg
	JSONFlag
}

func (c *pathCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	wt, err := loc.Find(ctx, c.Name)
	if err == nil {
		err = wt.Usable()
	}
	if err != nil {
		return outcome{}, err
	}
	if !s.json { // with reftable, describing it would start git
		return outcome{text: func() { s.out.Path(wt.Path) }}, nil
	}
	return show(new(worktree.QuickInfo(ctx, loc, wt)), nil), nil
}
