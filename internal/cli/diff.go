package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/capture"
)

func diffSpec() spec {
	return spec{
		name: "diff", group: reviewing, make: of[diffCmd], isQuery: true, summary: "Show all that a worktree has changed",
		rest: "[GIT-DIFF-FLAGS] [-- PATH...]", handlesSignals: true,
		detail:   "Commits, uncommitted edits and new files all count. Git prints the diff, with its own pager, colours and flags.",
		examples: []string{"git agent-wt diff fix-login", "git agent-wt diff fix-login --stat -- src"},
	}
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
	for i, arg := range args {
		switch {
		case i > 0 && slices.Contains(diffFlagsWithValue, args[i-1]):
			c.options.Flags = append(c.options.Flags, arg)
		case arg == "--json", arg == "-h", arg == "--help":
			own = append(own, arg)
		case !named && !strings.HasPrefix(arg, "-"):
			own = append(own, arg)
			named = true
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
	differs, err := diff.Show(ctx, git.Streams{Stdin: os.Stdin, Stdout: s.out.File, Stderr: s.err.File})
	if differs {
		return outcome{exitCode: 1}, err
	}
	return outcome{}, err
}

// diffFlagsWithValue are the flags of git diff whose value may be the next word.
var diffFlagsWithValue = []string{
	"-S", "-G", "-O", "-I", "-l", "--output", "--diff-filter", "--diff-algorithm", "--find-object", "--anchored",
	"--ignore-matching-lines", "--inter-hunk-context", "--word-diff-regex", "--line-prefix", "--src-prefix", "--dst-prefix",
	"--skip-to", "--rotate-to", "--ws-error-highlight", "--color-moved-ws", "--stat-width", "--stat-count",
}
