package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/capture"
	"github.com/agent-wt/git-agent-wt/internal/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/merge"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
)

func reviewCommands() []spec {
	return []spec{{
		name: "diff", group: reviewing, make: of[diffCmd], isQuery: true, summary: "Show all that a worktree has changed",
		rest: "[GIT-DIFF-FLAGS] [-- PATH...]", handlesSignals: true,
		detail:   "Commits, uncommitted edits and new files all count. Git prints the diff, with its own pager, colours and flags.",
		examples: []string{"git agent-wt diff fix-login", "git agent-wt diff fix-login --stat -- src"},
	}, {
		name: "conflicts", group: reviewing, make: of[conflictsCmd], isQuery: true, summary: "Show which worktrees would collide, and where",
		detail: "It compares each worktree with the others and with its target, uncommitted work included, and changes nothing. " +
			"It exits with 5 if a merge would conflict.",
		examples: []string{"git agent-wt conflicts"},
	}, {
		name: "merge", group: reviewing, make: of[mergeCmd], summary: "Merge a worktree into its target, then remove it",
		detail: "It runs pre-merge, and git merges with the repository's hooks and signing. " +
			"On a conflict it exits with 5, and both sides stay as they were. It never pushes.",
		examples: []string{"git agent-wt merge fix-login", `git agent-wt merge fix-login --commit --squash -m "Fix the login"`},
	}}
}

type diffCmd struct {
	NameArg
	JSONFlag
	options capture.DiffOptions
}

// takeRest keeps our flags and the first word that is no flag. The rest is git's.
func (c *diffCmd) takeRest(args []string) (own []string) {
	if end := slices.Index(args, "--"); end >= 0 {
		args, c.options.Paths = args[:end], args[end+1:]
	}
	named := false
	for _, arg := range args {
		switch {
		case arg == "--json", arg == "-h", arg == "--help":
			own = append(own, arg)
		case !named && !strings.HasPrefix(arg, "-"):
			own, named = append(own, arg), true
		default:
			c.options.Flags = append(c.options.Flags, arg)
		}
	}
	return own
}

func (c *diffCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, wt, err := s.find(ctx, inGit, c.Name)
	if err != nil {
		return outcome{}, err
	}
	diff, err := capture.NewDiff(ctx, w, wt, c.options)
	if err != nil {
		return outcome{}, err
	}
	defer diff.Close()
	if s.json {
		patch, err := diff.Patch(ctx)
		return show(patch, nil), err
	}
	differs, err := diff.Show(ctx, git.Streams{Stdin: os.Stdin, Stdout: s.out.file, Stderr: s.err.file})
	if differs {
		return outcome{exitCode: 1}, err
	}
	return outcome{}, err
}

type conflictsCmd struct {
	JSONFlag
}

func (*conflictsCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	report, err := conflicts.Find(ctx, w)
	if err != nil {
		return outcome{}, err
	}
	return show(report, func() { s.printConflicts(report) }), report.Err()
}

// printConflicts puts the conflicts last, next to the prompt.
func (s *invocation) printConflicts(report *conflicts.Report) {
	if len(report.Pairs) == 0 {
		s.out.line("no conflicts, and no file is changed twice")
	}
	heading := func(pair conflicts.Pair, with style, verdict string) {
		if pair.Target {
			pair.B = "its target " + pair.B
		}
		s.out.raw(s.out.paint(bold, phrase.Plain(pair.A+" and "+pair.B)) + " " + s.out.paint(with, verdict) + "\n")
	}
	for _, pair := range report.Pairs {
		if len(pair.Conflicts) == 0 {
			heading(pair, green, "merge cleanly")
			s.out.line("  both change %s", phrase.Few(pair.Overlap))
		}
	}
	for _, pair := range report.Pairs {
		if len(pair.Conflicts) == 0 {
			continue
		}
		heading(pair, red, "conflict in "+phrase.Count(len(pair.Conflicts), "file"))
		s.printSome(pair.Conflicts)
		clean := slices.DeleteFunc(slices.Clone(pair.Overlap), func(file string) bool {
			_, conflicts := slices.BinarySearch(pair.Conflicts, file)
			return conflicts
		})
		if len(clean) > 0 {
			s.out.raw("  " + s.out.paint(dim, "both also change "+phrase.Few(clean)) + "\n")
		}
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
		s.out.line("%s already has all of %s", merged.Target, merged.Name)
	case merge.Squash:
		s.out.line("squashed %s into %s as %.12s", merged.Name, merged.Target, *merged.Commit)
	case merge.FastForward:
		s.out.line("merged %s into %s, a fast-forward to %.12s", merged.Name, merged.Target, *merged.Commit)
	case merge.MergeCommit:
		s.out.line("merged %s into %s as %.12s", merged.Name, merged.Target, *merged.Commit)
	}
	for _, removed := range merged.Removed {
		s.printRemoved(removed, false)
	}
	for _, kept := range merged.Kept {
		s.out.line("kept %s", kept.Name)
		for _, reason := range kept.Reasons {
			s.out.line("  %s", reason)
		}
	}
}
