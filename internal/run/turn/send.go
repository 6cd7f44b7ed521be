package turn

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/agent/message"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Send types a text to the agent's Recipient, and records it, so that a wait lasts until the agent has answered.
func (r Reachable) Send(
	ctx context.Context, loc *workspace.Location, recipient message.Recipient, text string, options message.Options,
) error {
	sent := activity.Sent{To: recipient.Process, Started: store.Now()}
	if r.Report != nil {
		sent.To = r.Report.Process
	}
	// A turn that has ended on an error leaves an empty input too.
	isFree := r.Report.Now("").IsIdle() || r.Report.Failure() != ""
	trimmed := strings.TrimSpace(text)
	isPrompt := trimmed != "" && !isClientCommand(trimmed)
	sent.StartsTurn = isFree && isPrompt && len(recipient.Questions) == 0
	if err := message.Send(ctx, loc.Store, recipient, text, options); err != nil {
		return err
	}
	sent.Entered = store.Now()
	if err := activity.RecordSent(loc.Store, r.key, sent); err != nil {
		loc.Warn("the message was sent, but 'wait --turn' may not wait for its answer: %v", err)
	}
	return nil
}

// isClientCommand reports whether a client would run a text such as /clear by itself, and not give it to the model.
func isClientCommand(text string) bool {
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, "!")
}
