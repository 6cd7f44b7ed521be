package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

func diffSpec() spec {
	return spec{
		name: "diff", group: reviewing, make: of[diffCmd], isQuery: true,
		summary: "Show everything that a worktree has changed",
		rest:    "[GIT-DIFF-FLAGS] [-- PATH...]", handlesSignals: true,
		detail:   "Commits, uncommitted edits and new files all count. Git prints the diff, with its own pager, colours and flags.",
		examples: []string{"git agent-wt diff fix-login", "git agent-wt diff fix-login --stat -- src"},
	}
}

type diffCmd struct {
	NameArg
	Checkpoint string `xor:"with" placeholder:"ID" predictor:"checkpoint" help:"Compare the worktree with this checkpoint."`
	Against    string `xor:"with" placeholder:"NAME" predictor:"worktree" help:"Compare the worktree with this other one."`
	JSONFlag
	options capture.DiffOptions
}

// takeRest keeps our flags and the first word that is no flag. The rest is git's.
func (c *diffCmd) takeRest(args []string) (own []string) {
	args, c.options.Paths = splitAtDashes(args)
	named := false
	ownFlags := []string{"--checkpoint", "--against"}
	for i, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		switch {
		case i > 0 && slices.Contains(diffFlagsWithValue, args[i-1]):
			c.options.Flags = append(c.options.Flags, arg)
		case i > 0 && slices.Contains(ownFlags, args[i-1]), slices.Contains(ownFlags, flag):
			own = append(own, arg)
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
	temp, err := gitcmd.NewTempObjects(w.Repo)
	if err != nil {
		return outcome{}, err
	}
	defer temp.Close()
	if c.options.Since, err = c.since(ctx, w, wt, temp); err != nil {
		return outcome{}, err
	}
	diff, err := capture.NewDiff(ctx, w, wt, temp, c.options)
	if err != nil {
		return outcome{}, err
	}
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

// since returns what the flags ask to compare with, or "".
func (c *diffCmd) since(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, temp *gitcmd.TempObjects) (string, error) {
	switch {
	case c.Against != "":
		other, err := w.Find(ctx, c.Against)
		if err != nil {
			return "", err
		}
		return capture.AsCommit(ctx, w.Location, other, temp)
	case c.Checkpoint != "":
		log := checkpoint.Of(w, wt.Name)
		record, err := log.Find(c.Checkpoint)
		if err := cmp.Or(err, wt.Usable()); err != nil {
			return "", err
		}
		return log.Tree(ctx, wt, record, temp)
	}
	return "", nil
}
