package cli

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func checkSpec() spec {
	return spec{
		name: "check", group: reviewing, make: of[checkCmd],
		summary: "Test worktrees as they would be once merged",
		detail: "It merges each worktree's present state with its target, in a checkout that is set up like a fresh " +
			"clone, and runs hooks.check there. It exits with 1 if a check fails, with 5 on a conflict, and " +
			"with 2 if no hook is set. A later merge does not repeat a check that has passed.",
		examples: []string{
			"git agent-wt check fix-login", "git agent-wt check --team api", "git agent-wt check fix-login --fresh",
			"git agent-wt check --drop",
		},
	}
}

type checkCmd struct {
	Selection
	Fresh bool `xor:"what" help:"Ignore remembered results, build caches and earlier installs."`
	Drop  bool `xor:"what" help:"Check nothing, and delete the check's checkout with its build caches."`
	JSONFlag
}

func (c *checkCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	if c.Drop {
		return c.drop(ctx, s)
	}
	w, worktrees, err := s.selected(ctx, inGit, c.Selection)
	if err != nil {
		return outcome{}, err
	}
	var output io.Writer
	if len(worktrees) == 1 {
		output = s.err.File
	}
	results, err := check.Worktrees(ctx, w, worktrees, check.Options{Fresh: c.Fresh, Output: output})
	return show(results, func() {
		var rows [][]term.Cell
		for _, result := range results.Checks {
			row := []term.Cell{{Text: result.Name}, {Text: "passed", Style: term.Green}, {}}
			switch {
			case result.Passed:
			case result.Problem.Code == fault.Conflict:
				row[1], row[2] = term.Cell{Text: "conflict", Style: term.Red}, term.Cell{Text: phrase.Few(result.Conflicts)}
			case result.TargetFails:
				row[1], row[2] = term.Cell{Text: "target fails", Style: term.Red}, term.Cell{Text: phrase.Or(result.LogPath, "")}
			case result.Problem.Code == fault.HookFailed:
				row[1], row[2] = term.Cell{Text: "failed", Style: term.Red}, term.Cell{Text: phrase.Or(result.LogPath, "")}
			default:
				row[1] = term.Cell{Text: "not checked", Style: term.Yellow}
			}
			rows = append(rows, row)
		}
		s.out.Table(0, rows)
	}), err
}

func (c *checkCmd) drop(ctx context.Context, s *invocation) (outcome, error) {
	if len(c.Names) > 0 || c.Team != "" {
		return outcome{}, fault.New(fault.Usage, "--drop takes no worktree, since all checks share one checkout").
			Try("run 'git agent-wt check --drop'")
	}
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	result, err := check.Drop(ctx, w)
	return show(result, func() {
		if result.Dropped {
			s.out.Line("deleted the check's checkout; the next check makes a new one")
		} else {
			s.out.Line("the check has no checkout")
		}
	}), err
}
