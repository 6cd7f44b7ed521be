package cli

import (
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/review/forge"
)

func publishSpec() spec {
	return spec{
		name: "publish", group: reviewing, make: of[publishCmd], rest: "[-- WORDS...]",
		summary: "Push branches, and open or update their pull requests",
		detail: "It uses gh or glab, and passes them the words after --. The request opens in the project that 'gh " +
			"repo set-default' names, or else on the remote that the target follows. This is the only command " +
			"that pushes, and it is safe to repeat.",
		examples: []string{"git agent-wt publish fix-login", "git agent-wt publish fix-login --head fix/login -- --draft", "git agent-wt publish --team api"},
	}
}

type publishCmd struct {
	Selection
	Head           string `placeholder:"BRANCH" help:"Give the branch this name on the remote. The name is remembered."`
	ForceWithLease bool   `help:"Replace the published commits after a rebase or an amend. It never drops one that came from the remote."`
	JSONFlag
	words []string
}

func (c *publishCmd) takeRest(args []string) []string {
	args, c.words = splitAtDashes(args)
	return args
}

func (c *publishCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, worktrees, err := s.selected(ctx, inGit, c.Selection)
	if err != nil {
		return outcome{}, err
	}
	options := forge.Options{Head: c.Head, ForceWithLease: c.ForceWithLease, Words: c.words}
	if c.Team == "" && len(c.Names) < 2 {
		published, err := forge.Publish(ctx, w, worktrees[0], options)
		return show(published, func() { s.printPublished(published) }), err
	}
	results, err := forge.PublishAll(ctx, w, worktrees, options)
	return show(results, func() {
		for _, published := range results.Published {
			s.printPublished(published)
		}
	}), err
}

func (s *invocation) printPublished(published *forge.Published) {
	if published.Pushed {
		s.notify(false, fmt.Sprintf("pushed %s to %s as %s", published.Name, published.Remote, published.Branch))
	}
	if published.Request != nil {
		s.out.Line("%s", published.Request.URL)
	}
}
