package cli

import (
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree/rewind"
)

func rewindSpec() spec {
	return spec{
		name: "rewind", group: undoing, make: of[rewindCmd], rest: "[-- PATH...]",
		summary: "Put a worktree back to a checkpoint",
		detail: "It puts back the files, the index and the worktree's own branch, even if the worktree was deleted " +
			"or removed. It takes a checkpoint first, so you can undo it. A second rewind goes further back.",
		examples: []string{"git agent-wt rewind fix-login", "git agent-wt rewind fix-login --to 12 -- src/login.go"},
	}
}

type rewindCmd struct {
	NameArg
	To string `placeholder:"ID" predictor:"checkpoint" help:"Go back to this checkpoint. The default is the newest that differs from the worktree."`
	As string `placeholder:"NEW" help:"Make a new worktree from the checkpoint, and leave this one alone."`
	JSONFlag
	paths []string
}

func (c *rewindCmd) takeRest(args []string) []string {
	args, c.paths = splitAtDashes(args)
	return args
}

func (c *rewindCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	result, err := rewind.Rewind(ctx, w, c.Name, rewind.Options{To: c.To, As: c.As, Paths: c.paths, Subdir: w.CallerSubdir()})
	return show(result, func() {
		s.out.Line("rewound %s to the checkpoint %s (%s, %s): %s", result.Name, result.To.ID, result.To.Reason, term.Ago(&result.To.At), phrase.Count(len(result.Files), "file"))
		if result.Created {
			s.out.Line("it is at %s", result.Path)
		}
		s.out.Line("undo with 'git agent-wt rewind %s --to %s'", result.Name, result.Undo)
		if len(result.Skipped) > 0 {
			s.notify(true, "left as they are, since checkpoints skip them or a database may be open: "+
				phrase.Few(result.Skipped))
		}
		if result.BeforeLoss != nil {
			s.notify(false, fmt.Sprintf("work also disappeared after the checkpoint %s; --to %[1]s goes there", *result.BeforeLoss))
		}
	}), err
}
