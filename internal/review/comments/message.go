package comments

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// The most bytes that are quoted of a hunk and of a line.
const (
	maxHunk = 4 << 10
	maxLine = 512
)

func errTooLong() error {
	return fault.New(fault.Usage, "the comments do not fit in a message of %d KiB", turn.MaxLength>>10).
		Try("shorten them, or put the long text in a file and name its path")
}

// Send gives the comments to the worktree's agent as one message. After an error they are still in the draft.
func (r *Review) Send(ctx context.Context, comments []Comment) (turn.Way, error) {
	text, err := r.message(ctx, comments)
	if err != nil {
		return "", r.withDraftHint(err)
	}
	way, err := turn.Deliver(ctx, r.w, r.wt, text, 0)
	if err != nil {
		return "", r.withDraftHint(err)
	}
	return way, nil
}

// message words the comments for the agent. The user's words are never cut. If the message would be too long, it
// leaves out the hunks, and if that is not enough it is refused.
func (r *Review) message(ctx context.Context, comments []Comment) (string, error) {
	secrets, err := provision.Secrets(ctx, r.w, r.wt.Record)
	if err != nil {
		return "", err
	}
	for _, withHunks := range []bool{true, false} {
		if text, fits := word(ctx, comments, secrets, withHunks); fits {
			return text, nil
		}
	}
	return "", errTooLong()
}

func word(ctx context.Context, comments []Comment, secrets quote.Secrets, withHunks bool) (text string, fits bool) {
	var message strings.Builder
	fmt.Fprintf(&message, "I have reviewed your changes, and have %s for you to address. ",
		phrase.Count(len(comments), "comment"))
	message.WriteString("The lines may have moved since I read them. " + quote.Notice + "\n")
	for i, c := range comments {
		fmt.Fprintf(&message, "\nComment %d, on %s:\n", i+1, c.place(ctx, secrets))
		lines := strings.Split(c.Text, "\n")
		spellOut(lines)
		message.WriteString("> " + strings.Join(lines, "\n> ") + "\n")
		if c.code != "" {
			message.WriteString("The line:\n" + secrets.Start(ctx, c.code, maxLine))
		}
		if withHunks && c.Hunk != nil {
			// The heading loses its at signs, which would have to be escaped.
			heading, hunk, _ := strings.Cut(*c.Hunk, "\n")
			fmt.Fprintf(&message, "The hunk (%s):\n", secrets.Line(ctx, strings.Trim(heading, "@ ")))
			message.WriteString(secrets.Start(ctx, hunk, maxHunk))
		}
		if message.Len() > turn.MaxLength {
			return "", false
		}
	}
	return strings.TrimSuffix(message.String(), "\n"), true
}

// place says what a comment is about, such as "src/app.go:12".
func (c Comment) place(ctx context.Context, secrets quote.Secrets) string {
	if c.File == nil {
		return "the work as a whole"
	}
	place := secrets.Line(ctx, *c.File)
	if c.Line != nil {
		place = fmt.Sprintf("%s:%d", place, *c.Line)
	}
	var details []string
	if c.From != nil {
		details = append(details, "renamed from "+secrets.Line(ctx, *c.From))
	}
	if c.Deleted {
		details = append(details, "a line that you deleted, with the number that it had")
	}
	if len(details) > 0 {
		place += " (" + strings.Join(details, "; ") + ")"
	}
	return place
}
