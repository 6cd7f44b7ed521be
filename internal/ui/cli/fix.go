package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/review/fix"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

func fixSpec() spec {
	return spec{
		name: "fix", group: reviewing, make: of[fixCmd],
		summary: "Ask agents to fix their conflicts and failed checks",
		detail: "Each agent gets one message about whatever keeps its work from landing: uncommitted files, a " +
			"conflict, a failed check, failed CI jobs or review comments. If the agent needs the target's " +
			"changes, they are first brought into its worktree. The command never lands or pushes work. Its " +
			"checks run the agent's code with your rights. With --wait it exits with 0 if the worktree would " +
			"land, with 1 if a failure remains, with 5 on a conflict, and with 3 if the agent needs you.",
		examples: []string{
			"git agent-wt fix fix-login --wait", "git agent-wt fix --team api --wait --rounds 3",
			"git agent-wt fix fix-login --dry-run",
		},
	}
}

type fixCmd struct {
	Selection
	Wait    bool            `help:"Wait for the agent's turn, look again, and repeat."`
	Rounds  *int            `placeholder:"N" help:"With --wait, send each agent at most this many messages. The default is 2."`
	Timeout config.Duration `placeholder:"TIME" help:"With --wait, give up on a turn after this long, with exit code 3."`
	DryRun  bool            `help:"Only print the message. The check still runs."`
	JSONFlag
}

func (c *fixCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	options := fix.Options{Wait: c.Wait && !c.DryRun, Rounds: phrase.Or(c.Rounds, 2), DryRun: c.DryRun}
	options.Timeout = time.Duration(c.Timeout)
	if options.Rounds < 1 {
		return outcome{}, fault.New(fault.Usage, "--rounds must be at least 1").Try("to send nothing, pass --dry-run")
	}
	if c.Rounds != nil && !c.Wait {
		return outcome{}, fault.New(fault.Usage, "--rounds needs --wait").Try("add --wait, or leave out --rounds")
	}
	if c.Timeout != 0 && !c.Wait {
		return outcome{}, fault.New(fault.Usage, "--timeout needs --wait").Try("add --wait, or leave out --timeout")
	}
	w, worktrees, err := s.selected(ctx, inGit, c.Selection)
	if err != nil {
		return outcome{}, err
	}
	results, err := fix.Fix(ctx, w, worktrees, options)
	return show(results, func() {
		for _, fixed := range results.Fixes {
			s.printFixed(fixed, options)
		}
	}), err
}

func (s *invocation) printFixed(fixed *fix.Fixed, options fix.Options) {
	for i, turn := range fixed.Turns {
		s.out.Line("%s, round %d: %s", fixed.Name, i+1, describeTurn(turn))
		for line := range strings.Lines(phrase.Or(turn.Answer, "")) {
			s.out.Line("  %s", strings.TrimSuffix(line, "\n"))
		}
	}
	switch {
	case fixed.Ready:
		s.out.Line("%s would land", fixed.Name)
	case options.DryRun && fixed.Message != nil:
		s.out.Line("would send to %s:", fixed.Name)
		s.out.Raw(*fixed.Message + "\n") // it is plain text already, and its tabs are to stay
	case fixed.Sent && !options.Wait:
		s.out.Line("sent to %s: %s", fixed.Name, fix.Join(fixed.Problems))
	case fixed.Failure != nil:
		s.out.Line("%s is not ready", fixed.Name)
	}
}

func describeTurn(turn fix.Turn) string {
	if turn.ChangedNothing() {
		return "changed nothing"
	}
	var parts []string
	if turn.Commit != nil {
		parts = append(parts, fmt.Sprintf("committed %.12s", *turn.Commit))
	}
	if len(turn.Files) > 0 {
		parts = append(parts, "changed "+phrase.Few(turn.Files))
	}
	return strings.Join(parts, "; ")
}

func (c *fixCmd) changesNothing() bool { return c.DryRun }
