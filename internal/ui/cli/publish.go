package cli

import (
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/review/forge"
)

func publishSpec() spec {
	return spec{
		name: "publish", group: reviewing, make: of[publishCmd], rest: "[-- WORDS...]",
		summary:  "Push a worktree's branch, and open or update its pull request",
		detail:   "It uses gh or glab, which get the words after --. It is the only command that pushes, and it never forces.",
		examples: []string{"git agent-wt publish fix-login", "git agent-wt publish fix-login --head fix/login -- --draft"},
	}
}

type publishCmd struct {
	NameArg
	Head string `placeholder:"BRANCH" help:"The name of the branch on the remote. It is remembered."`
	JSONFlag
	words []string
}

func (c *publishCmd) takeRest(args []string) []string {
	args, c.words = splitAtDashes(args)
	return args
}

func (c *publishCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, wt, err := s.find(ctx, inGit, c.Name)
	if err != nil {
		return outcome{}, err
	}
	published, err := forge.Publish(ctx, w, wt, forge.Options{Head: c.Head, Words: c.words})
	return show(published, func() {
		s.notify(false, fmt.Sprintf("pushed %s to %s as %s", published.Name, published.Remote, published.Branch))
		if published.Request != nil {
			s.out.Line("%s", published.Request.URL)
		}
	}), err
}
