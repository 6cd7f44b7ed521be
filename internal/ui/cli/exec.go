package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

func execSpec() spec {
	return spec{
		name: "exec", group: working, make: of[execCmd], rest: "-- CMD...",
		likeTimeout: true, handlesSignals: true, isQuery: true,
		summary: "Run a command in existing worktrees",
		detail: "The command gets the worktree's variables, and may run while an agent works there. It is not " +
			"recorded as a task. With several worktrees, it runs in one after another without input, and each " +
			"line of output starts with the worktree's name. The exit code is that of the first failure, or 125 " +
			"when this tool fails or has to skip a worktree.",
		examples: []string{"git agent-wt exec fix-login -- npm test", "git agent-wt exec --all -- git status --short"},
	}
}

type execCmd struct {
	Selection
	All bool `help:"Run the command in every worktree that this tool manages."`
	JSONFlag

	command []string
}

func (c *execCmd) takeRest(args []string) []string {
	args, c.command = splitAtDashes(args)
	return args
}

func (c *execCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	if len(c.command) == 0 || c.command[0] == "" {
		return outcome{}, fault.New(fault.Usage, "there is no command to run").
			Try("put it after --, as in 'git agent-wt exec fix-login -- make test'")
	}
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	worktrees, unreadable, err := c.worktrees(ctx, loc)
	if err != nil {
		return outcome{}, err
	}
	areNamed := !c.All && c.Team == ""
	options := task.ExecOptions{
		Command: c.command, Stdout: s.commandOutput(), Stderr: s.err.File,
		AreNamed: areNamed, IsBatch: !areNamed || len(c.Names) > 1,
	}
	results, err := task.Exec(ctx, loc, worktrees, options)
	if results == nil {
		return outcome{}, err
	}
	shown := show(results, func() {
		if options.IsBatch {
			s.printFailedExecs(results)
		}
	})
	code, problems := results.Outcome()
	shown.exitCode = code
	return shown, errors.Join(slices.Concat([]error{err}, problems, unreadable)...)
}

// worktrees returns the chosen worktrees. Under --all, it also returns an error for each record that cannot be read.
func (c *execCmd) worktrees(ctx context.Context, loc *workspace.Location) ([]workspace.Worktree, []error, error) {
	if !c.All {
		found, err := c.find(ctx, loc)
		return found, nil, err
	}
	if len(c.Names) > 0 || c.Team != "" {
		return nil, nil, fault.New(fault.Usage, "--all cannot go with names or --team").Try("give one or the other")
	}
	if err := loc.NeedProject(ctx); err != nil {
		return nil, nil, err
	}
	found, unreadable, err := loc.All()
	var problems []error
	for _, bad := range unreadable {
		problems = append(problems, bad.Err)
	}
	if err == nil && len(found)+len(problems) == 0 {
		loc.Note("there are no worktrees")
	}
	return found, problems, err
}

func (s *invocation) printFailedExecs(results *task.Execs) {
	for _, each := range results.Execs {
		switch {
		case each.ExitCode == nil:
			s.notify(true, each.Name+" was skipped")
		case *each.ExitCode != 0:
			s.notify(true, fmt.Sprintf("in %s, the command exited with %d", each.Name, *each.ExitCode))
		}
	}
}
