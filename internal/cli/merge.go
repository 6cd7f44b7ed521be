package cli

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/merge"
)

func mergeSpec() spec {
	return spec{
		name: "merge", group: reviewing, make: of[mergeCmd], summary: "Merge a worktree into its target, then remove it",
		detail: "It runs pre-merge, builds the commit away from your checkout with the repository's hooks and signing, and fast-forwards the target. " +
			"On a conflict it exits with 5, and both sides stay as they were. It never pushes.",
		examples: []string{"git agent-wt merge fix-login", `git agent-wt merge fix-login --commit --squash -m "Fix the login"`},
	}
}

type mergeCmd struct {
	NameArg
	Into    string `placeholder:"BRANCH" predictor:"ref" help:"Merge into this branch, not the worktree's target."`
	Squash  bool   `help:"Make one commit of it all."`
	Commit  bool   `help:"Commit its uncommitted files first."`
	Message string `short:"m" placeholder:"MSG" help:"The message of the squash, else of what --commit commits, else of the merge commit."`
	Keep    bool   `help:"Leave the worktree in place."`
	JSONFlag
}

func (c *mergeCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, wt, err := s.find(ctx, inGit, c.Name)
	if err != nil {
		return outcome{}, err
	}
	merged, err := merge.Merge(ctx, w, wt, merge.Options{Into: c.Into, Message: c.Message, Squash: c.Squash, Commit: c.Commit, Keep: c.Keep})
	return show(merged, func() {
		if merged.Method != nil {
			s.printMerged(merged)
		}
	}), err
}

func (s *invocation) printMerged(merged *merge.Merged) {
	switch *merged.Method {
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
