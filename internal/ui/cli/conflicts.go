package cli

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func conflictsSpec() spec {
	return spec{
		name: "conflicts", group: reviewing, make: of[conflictsCmd], isQuery: true,
		summary: "Show which worktrees would conflict, and in which files",
		detail: "It compares each worktree with the others and with its target, uncommitted work included, and changes nothing. " +
			"It exits with 5 if a merge would conflict.",
		examples: []string{"git agent-wt conflicts"},
	}
}

type conflictsCmd struct {
	JSONFlag
}

func (*conflictsCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	report, err := conflicts.Find(ctx, w)
	if err != nil {
		return outcome{}, err
	}
	return show(report, func() { s.printConflicts(report) }), report.Err()
}

// printConflicts puts the conflicts last, next to the prompt.
func (s *invocation) printConflicts(report *conflicts.Report) {
	if len(report.Pairs) == 0 {
		s.out.Line("no conflicts, and no file is changed twice")
	}
	heading := func(pair conflicts.Pair, with term.Style, verdict string) {
		if pair.Target {
			pair.B = "its target " + pair.B
		}
		s.out.Raw(s.out.Paint(term.Bold, phrase.Plain(pair.A+" and "+pair.B)) + " " + s.out.Paint(with, verdict) + "\n")
	}
	for _, pair := range report.Pairs {
		if len(pair.Conflicts) == 0 {
			heading(pair, term.Green, "merge cleanly")
			s.out.Line("  both change %s", phrase.Few(pair.Overlap))
		}
	}
	for _, pair := range report.Pairs {
		if len(pair.Conflicts) == 0 {
			continue
		}
		heading(pair, term.Red, "conflict in "+phrase.Count(len(pair.Conflicts), "file"))
		s.printSome(pair.Conflicts)
		clean := slices.DeleteFunc(slices.Clone(pair.Overlap), func(file string) bool {
			_, conflicts := slices.BinarySearch(pair.Conflicts, file)
			return conflicts
		})
		if len(clean) > 0 {
			s.out.Raw("  " + s.out.Paint(term.Dim, "both also change "+phrase.Few(clean)) + "\n")
		}
	}
}
