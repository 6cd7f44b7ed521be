package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

func removeSpec() spec {
	return spec{
		name: "remove", group: worktrees, make: of[removeCmd], aliases: []string{"rm"},
		summary:  "Move worktrees to the trash, unless they hold work",
		detail:   "You can undo every removal with restore, even a forced one.",
		examples: []string{"git agent-wt remove fix-login", "git agent-wt remove --keep-branch api-v2"},
	}
}

type removeCmd struct {
	Selection
	KeepBranch     bool `help:"Keep the branch, so that its unpushed commits stay."`
	DiscardChanges bool `help:"Remove the worktree even if it has uncommitted files or unpushed commits."`
	Stop           bool `help:"First end the task and the processes that run in the worktree."`
	Force          bool `help:"Remove the worktree even if it holds work, is in use or is locked."`
	DryRun         bool `help:"Only say what would happen."`
	ShellFlags
	JSONFlag
}

func (c *removeCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, worktrees, err := s.selected(ctx, inProject, c.Selection)
	if err != nil {
		return outcome{}, err
	}
	allow := verdict.Allow{KeepBranch: c.KeepBranch, DiscardChanges: c.DiscardChanges, Force: c.Force}
	result, err := worktree.Remove(ctx, w, worktrees, worktree.RemoveOptions{Policy: verdict.Policy{Allow: allow}, Stop: c.Stop, DryRun: c.DryRun, CallerMoves: c.Shell != ""})
	c.leaveIfGone(ctx, s)
	return show(result, func() {
		for _, removed := range result.Removed {
			s.printRemoved(removed, result.DryRun)
		}
	}), err
}

func (s *invocation) printRemoved(removed worktree.Removed, dryRun bool) {
	text := "removed " + removed.Name
	if removed.KeptBranch != nil {
		text += ", and kept its branch " + *removed.KeptBranch
	}
	switch {
	case dryRun:
		s.out.Line("would remove %s", removed.Name)
	case removed.TrashID == nil:
		s.out.Line("%s", text)
	default:
		s.out.Line("%s; undo with 'git agent-wt restore %s'", text, removed.Name)
	}
}

func (c *removeCmd) changesNothing() bool { return c.DryRun }
