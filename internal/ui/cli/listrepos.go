package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// listAllRepos is list --all-repos.
func (s *invocation) listAllRepos(ctx context.Context, options overview.ListOptions) (outcome, error) {
	sections, problems, err := repos.List(ctx, repos.FindCaller(ctx), options)
	for _, section := range sections {
		for _, warning := range section.Warnings() {
			s.notify(true, section.Dir+": "+repos.Aim(section.Dir, warning))
		}
	}
	warn := func() {
		for _, problem := range problems {
			s.notify(true, problem.String()+"\n"+problem.Hint())
		}
	}
	if s.json || err != nil {
		warn()
	}
	if err != nil {
		return outcome{}, err
	}
	return show(repos.Join(sections, problems), func() {
		s.printSections(sections)
		warn()
	}), nil
}

// printSections prints each repository's directory and its list. It leaves out a repository with nothing to show.
func (s *invocation) printSections(sections []repos.Section) {
	printed := 0
	for _, section := range sections {
		if section.IsEmpty() {
			continue
		}
		if printed > 0 {
			s.out.Line("")
		}
		printed++
		s.out.Raw(s.out.Paint(term.Bold, phrase.Plain(section.Dir)) + "\n")
		s.printList(section.Listing, section.IsQuick, func(warning bool, text string) {
			s.notify(warning, repos.Aim(section.Dir, text))
		})
	}
	if printed == 0 {
		s.notify(false, "there are no worktrees to show; 'git agent-wt add NAME' in a repository makes one")
	}
}
