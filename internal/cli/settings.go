package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/config"
	"github.com/agent-wt/git-agent-wt/internal/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func settingsCommands() []spec {
	return []spec{{
		name: "init", group: settings, make: of[initCmd], summary: "Write a commented .agent-wt.toml that fits the repository",
		examples: []string{"git agent-wt init"},
	}, {
		name: "trust", group: settings, make: of[trustCmd], summary: "Show and approve the committed settings that can run commands",
		detail:   "These are hooks, hosts, root, gc and trash. Any change to them needs a new approval.",
		examples: []string{"git agent-wt trust"},
	}}
}

type initCmd struct {
	JSONFlag
}

func (*initCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	written, err := worktree.Init(ctx, w)
	return show(written, func() {
		s.out.path(written.Path)
		if written.NeedsTrust {
			s.notify(false, "read it, approve its hooks with 'git agent-wt trust', and commit it")
		} else {
			s.notify(false, "read it, and commit it")
		}
	}), err
}

type trustCmd struct {
	Yes bool `short:"y" help:"Do not ask."`
	JSONFlag
}

func (c *trustCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	approval := w.Approval()
	if approval.Content == "" {
		return show(approval, func() { s.out.line("nothing in %s needs approval", config.CommittedFile) }), nil
	} else if approval.Trusted {
		return show(approval, func() { s.out.lines(approval.Content + "already approved") }), nil
	}
	if s.json {
		s.err.lines(approval.Content)
	} else {
		s.out.lines(approval.Content)
	}
	if !c.Yes {
		err = s.confirm(ctx, "Approve these settings?", fault.New(fault.Untrusted, "these settings of %s are not approved", config.CommittedFile))
	}
	if err == nil {
		err = w.Approve()
	}
	approval.Trusted = err == nil
	return show(approval, func() {
		if approval.Trusted {
			s.out.line("approved")
		}
	}), err
}
