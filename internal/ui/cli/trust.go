package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

func trustSpec() spec {
	return spec{
		name: "trust", group: settings, make: of[trustCmd],
		summary: "Show and approve the committed settings that can run commands",
		detail: "The settings that need approval are hooks, hosts, agents, root, gc, trash and checkpoint. Any " +
			"change to them needs a new approval.",
		examples: []string{"git agent-wt trust"},
	}
}

type trustCmd struct {
	Yes bool `short:"y" help:"Do not ask for confirmation."`
	JSONFlag
}

func (c *trustCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	approval := w.Approval()
	if approval.Content == "" {
		return show(approval, func() { s.out.Line("nothing in %s needs approval", config.CommittedFile) }), nil
	}
	if approval.Trusted {
		return show(approval, func() { s.out.Lines(approval.Content + "already approved") }), nil
	}
	if s.json {
		s.err.Lines(approval.Content)
	} else {
		s.out.Lines(approval.Content)
	}
	if len(w.Settings.Withheld.Prepare) > 0 && w.InGit() && pool.Of(w).PreparesAhead() {
		w.Note("approving starts hooks.prepare in the background, in a checkout under %s; 'git agent-wt warm 0' turns that off", w.Root())
	}
	if !c.Yes {
		err = s.confirm(ctx, "Approve these settings?", fault.New(fault.Untrusted, "these settings of %s are not approved", config.CommittedFile))
	}
	if err == nil {
		err = w.Approve()
	}
	approval.Trusted = err == nil
	if approval.Trusted && len(w.Settings.Withheld.Prepare) > 0 {
		w.RequestHousekeeping()
	}
	return show(approval, func() {
		if approval.Trusted {
			s.out.Line("approved")
		}
	}), err
}
