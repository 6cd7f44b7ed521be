package cli

import (
	"context"
	"os"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/review/comments"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

func reviewSpec() spec {
	return spec{
		name: "review", group: reviewing, make: of[reviewCmd], handlesSignals: true,
		summary: "Comment on a worktree's diff, and send that to its agent",
		detail: "It opens the diff in git's editor. To comment on a line, add a line below it that starts with >. " +
			"Your comments go to the agent as one message, and nothing is sent if you write none. Editing the " +
			"diff changes no file. If the comments cannot be sent, the next review opens them again.",
		examples: []string{
			"git agent-wt review fix-login",
			"GIT_EDITOR='code --wait' git agent-wt review fix-login --all",
		},
	}
}

type reviewCmd struct {
	NameArg
	All bool `help:"Show all of the work, and not only what has changed since the last review."`
	JSONFlag
}

// reviewed is the result of review.
type reviewed struct {
	Name string `json:"name"`
	// Opened is false when there was nothing to show.
	Opened    bool               `json:"opened"`
	SinceLast bool               `json:"sinceLast"`
	Comments  []comments.Comment `json:"comments"`
	Sent      bool               `json:"sent"`
	Way       *turn.Way          `json:"way"`
}

func (c *reviewCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, wt, err := s.find(ctx, inGit, c.Name)
	if err != nil {
		return outcome{}, err
	}
	review, err := comments.Open(ctx, w, wt, c.All)
	if err != nil {
		return outcome{}, err
	}
	defer review.Close()
	result := &reviewed{
		Name: wt.Name, Opened: !review.IsEmpty(), SinceLast: review.IsSinceLast(), Comments: []comments.Comment{},
	}
	switch {
	case result.Opened:
		err = s.collectAndSend(ctx, review, result)
	case result.SinceLast:
		w.Note("nothing has changed in %s since your last review; --all shows all of its work", wt.Name)
	default:
		w.Note("%s has no changes", wt.Name)
	}
	return show(result, func() {
		if result.Sent {
			s.out.Line("sent %s to %s", phrase.Count(len(result.Comments), "comment"), wt.Name)
			w.Note("'git agent-wt wait --turn %s' waits for its answer", wt.Name)
		}
	}), err
}

func (s *invocation) collectAndSend(ctx context.Context, review *comments.Review, result *reviewed) error {
	streams := git.Streams{Stdin: os.Stdin, Stdout: s.out.File, Stderr: s.err.File}
	if s.json {
		streams.Stdout = s.err.File
	}
	if err := review.Edit(ctx, streams); err != nil {
		return err
	}
	ctx = untilSignal(false) // a Ctrl-C so far was meant for the editor
	found, err := review.Comments()
	if err != nil {
		return err
	}
	if len(found) == 0 {
		s.loc.Note("there are no comments, so nothing was sent")
		return review.Finish(false)
	}
	result.Comments = found
	way, err := review.Send(ctx, found)
	if err != nil {
		return err
	}
	result.Sent, result.Way = true, &way
	return review.Finish(true)
}
