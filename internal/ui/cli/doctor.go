package cli

import (
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/report/doctor"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

func doctorSpec() spec {
	return spec{
		name: "doctor", group: cleaningUp, make: of[doctorCmd],
		summary:  "Find and repair half-made, missing and moved worktrees",
		detail:   "It exits with 1 if a problem remains.",
		examples: []string{"git agent-wt doctor --fix", "git agent-wt doctor --on buildbox"},
	}
}

type doctorCmd struct {
	Fix bool   `xor:"what" help:"Repair what can be repaired."`
	On  string `xor:"what" placeholder:"HOST" predictor:"host" help:"Check this remote host, and not the repository."`
	JSONFlag
}

func (c *doctorCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	if c.On != "" {
		report, err := doctor.OnHost(ctx, w, c.On)
		return show(report, func() {
			s.out.Line("%s is %s, with git-agent-wt %s; it keeps repositories in %s", c.On, report.Machine, report.Version, report.Directory)
			s.printFindings(report.Findings)
		}), err
	}
	report, err := doctor.Run(ctx, w, c.Fix)
	return show(report, func() {
		s.printSpares(report.Spares)
		s.printFindings(report.Findings)
	}), err
}

func (s *invocation) printFindings(findings []doctor.Finding) {
	if len(findings) == 0 {
		s.out.Line("no problems found")
	}
	for _, finding := range findings {
		s.out.Labelled(phrase.Plain(finding.Name), term.Bold, finding.Detail)
		switch {
		case finding.Fixed:
			s.out.Line("  fixed: %s", finding.Remedy)
		case finding.Fixable:
			s.out.Line("  --fix will %s", finding.Remedy)
		default:
			s.out.Lines("  " + finding.Remedy)
		}
	}
}

func (c *doctorCmd) changesNothing() bool { return !c.Fix }

func (s *invocation) printSpares(spares []pool.Spare) {
	var rows [][]term.Cell
	for _, spare := range spares {
		kind, state := "spare", "not ready"
		if spare.Prepared {
			kind = "prepared spare"
		}
		if spare.Commit != nil {
			state = fmt.Sprintf("at %.12s", *spare.Commit)
		}
		rows = append(rows, term.Cells(term.Dim, kind, state, term.Bytes(spare.Size), spare.Path))
	}
	s.out.Table(0, rows)
}
