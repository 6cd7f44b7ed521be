package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/dashboard"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

func watchSpec() spec {
	return spec{
		name: "watch", group: working, make: of[watchCmd], isQuery: true, handlesSignals: true,
		summary: "Follow and steer all your agents on one live screen",
		detail: "The agents that need you come first. You can start agents, read their diffs and logs, and review, " +
			"fix and merge their work. Press ? to see the keys. If you call it as 'awt watch', Enter moves your " +
			"shell to the selected worktree.",
		examples: []string{"git agent-wt watch", "git agent-wt watch --team api", "git agent-wt watch --all-repos"},
	}
}

type watchCmd struct {
	Team     string `placeholder:"T" predictor:"team" help:"Show only the worktrees of this team's tasks."`
	AllRepos bool   `help:"Show every repository in which you have worktrees, from any directory."`
	ShellFlags
}

func (c *watchCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	options := dashboard.Options{Team: c.Team, CanMoveShell: c.Shell != ""}
	if c.AllRepos {
		return c.watchAllRepos(ctx, s, options)
	}
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	if !s.hasTerminal() {
		return outcome{}, watchNeedsTerminal()
	}
	chosen, err := dashboard.Run(ctx, w, options)
	return c.leave(ctx, s, chosen, err)
}

func (c *watchCmd) watchAllRepos(ctx context.Context, s *invocation, options dashboard.Options) (outcome, error) {
	if !s.hasTerminal() {
		return outcome{}, watchNeedsTerminal()
	}
	caller := repos.FindCaller(ctx)
	s.loc = caller.Loc
	chosen, err := dashboard.RunOnAllRepos(ctx, caller, options)
	return c.leave(ctx, s, chosen, err)
}

func watchNeedsTerminal() error {
	return fault.New(fault.Usage, "watch needs a terminal").
		Try("use 'git agent-wt list', or 'git agent-wt wait --attention'")
}

// leave takes the shell to the worktree that the user has chosen, or out of one that a key has removed.
func (c *watchCmd) leave(ctx context.Context, s *invocation, chosen *dashboard.Choice, err error) (outcome, error) {
	if chosen == nil {
		c.leaveIfGone(ctx, s)
		return outcome{}, err
	}
	enter := &enterCmd{Name: chosen.Name, SessionFlags: SessionFlags{ShellFlags: c.ShellFlags}}
	if s.loc != nil && s.loc.Store == chosen.Store && disk.Exists(s.loc.Cwd) {
		return enter.run(ctx, s)
	}
	if s.loc, err = s.open(ctx, chosen.Dir); err != nil {
		return outcome{}, err
	}
	s.loc.Cwd = chosen.From // exit leads back there
	return enter.enter(ctx, s, s.loc)
}
