package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/merge"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func mergeSpec() spec {
	return spec{
		name: "merge", group: reviewing, make: of[mergeCmd],
		summary: "Test and merge worktrees, and then remove them",
		detail: "It runs the pre-merge hook, and builds the commit away from your checkout, with the repository's " +
			"hooks and signing. It then runs hooks.check on that commit, and fast-forwards the target branch. " +
			"On a conflict it exits with 5, and both sides stay as they were. Several worktrees land in order, " +
			"and the exit code is that of the first failure. It never pushes.",
		examples: []string{"git agent-wt merge fix-login", `git agent-wt merge fix-login --commit --squash -m "Fix the login"`, "git agent-wt merge --team api --dry-run"},
	}
}

type mergeCmd struct {
	Selection
	Into         string `placeholder:"BRANCH" predictor:"ref" help:"Merge into this branch, not the worktree's target."`
	Squash       bool   `xor:"how" help:"Land all of the work as one commit."`
	Rebase       bool   `xor:"how" help:"Replay the commits on the target, with no merge commit."`
	Commit       bool   `help:"Commit the worktree's uncommitted files first."`
	Message      string `short:"m" placeholder:"MSG" help:"Use this message for the commit of --squash, or else of --commit, or else for the merge commit."`
	Keep         bool   `xor:"after" help:"Leave the worktree in place."`
	Stop         bool   `xor:"after" help:"End an idle agent, so that its worktree can be removed."`
	NoCheck      bool   `help:"Do not run hooks.check."`
	AllowMarkers bool   `help:"Land conflict markers that a merge or a rebase added, as in a test's data."`
	DryRun       bool   `help:"Only say what would merge and what would conflict. It runs no hook."`
	ShellFlags
	JSONFlag
}

func (c *mergeCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, worktrees, err := s.selected(ctx, inGit, c.Selection)
	if err != nil {
		return outcome{}, err
	}
	if err := c.confirmTakingFiles(ctx, s, w, worktrees); err != nil {
		return outcome{}, err
	}
	options := merge.Options{
		Into: c.Into, Message: c.Message, Squash: c.Squash, Rebase: c.Rebase, Commit: c.Commit, Keep: c.Keep,
		Stop: c.Stop, NoCheck: c.NoCheck, DryRun: c.DryRun, CallerMoves: c.Shell != "",
		AllowMarkers: c.AllowMarkers,
	}
	if c.Team == "" && len(c.Names) < 2 {
		merged, err := merge.Merge(ctx, w, worktrees[0], options)
		c.leaveIfGone(ctx, s)
		return show(merged, func() { s.printMerged(merged) }), err
	}
	results, err := merge.Queue(ctx, w, worktrees, options)
	c.leaveIfGone(ctx, s)
	return show(results, func() {
		for _, merged := range results.Merges {
			s.printMerged(merged)
			if merged.Method == nil {
				s.out.Line("did not merge %s", merged.Name)
			}
		}
	}), err
}

func (s *invocation) printMerged(merged *merge.Merged) {
	if merged.Method == nil {
		return
	}
	if merged.Commit == nil {
		s.out.Line("would merge %s into %s (%s)", merged.Name, merged.Target, *merged.Method)
		return
	}
	switch *merged.Method {
	case merge.Rebase:
		s.out.Line("rebased %s onto %s, up to %.12s", merged.Name, merged.Target, *merged.Commit)
	case merge.UpToDate:
		s.out.Line("%s already has all of %s", merged.Target, merged.Name)
	case merge.Squash:
		s.out.Line("squashed %s into %s as %.12s", merged.Name, merged.Target, *merged.Commit)
	case merge.FastForward:
		s.out.Line("merged %s into %s, a fast-forward to %.12s", merged.Name, merged.Target, *merged.Commit)
	case merge.MergeCommit:
		s.out.Line("merged %s into %s as %.12s", merged.Name, merged.Target, *merged.Commit)
	}
	for _, removed := range merged.Removed {
		s.printRemoved(removed, false)
	}
	for _, kept := range merged.Kept {
		s.out.Line("kept %s", kept.Name)
		for _, reason := range kept.Reasons {
			s.out.Line("  %s", reason)
		}
	}
}

// confirmTakingFiles asks only where someone can answer.
func (c *mergeCmd) confirmTakingFiles(ctx context.Context, s *invocation, w *workspace.Workspace, worktrees []workspace.Worktree) error {
	if !c.Commit || c.DryRun || !s.canAsk() {
		return nil
	}
	for _, wt := range worktrees {
		if worktree.CheckNotAtWork(ctx, w.Location, wt) == nil {
			continue
		}
		if err := s.confirm(ctx, "An agent is still at work in "+wt.Name+". Commit its files as they are?", nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *mergeCmd) changesNothing() bool { return c.DryRun }
