package turn

import (
	"context"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/message"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// MaxLength is the most bytes that Deliver takes. A prompt is one argument, which Linux limits to 128 KiB.
const MaxLength = 96 << 10

// Way is how a message reaches an agent.
type Way string

// The ways.
const (
	InPane   Way = "pane"
	ByResume Way = "resume"
)

// Check says how Deliver would reach the worktree's agent, or why it would refuse. It changes nothing.
func Check(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (Way, error) {
	found, err := findRoute(ctx, w, wt, "a message")
	return found.way, err
}

// Deliver gives one message to the worktree's agent: in its pane if it is idle there, and otherwise by resuming its
// conversation. It waits for a queued agent for as long as timeout, or without end if that is 0.
// The caller must not hold the worktree's lock.
func Deliver(
	ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, text string, timeout time.Duration,
) (way Way, err error) {
	text = strings.TrimSpace(tmux.Typable(text))
	switch {
	case text == "":
		return "", fault.New(fault.Usage, "the message is empty").Try("give the text to send")
	case len(text) > MaxLength:
		return "", fault.New(fault.Usage, "the message is longer than %d KiB", MaxLength>>10).Try("send it in parts")
	case isClientCommand(text):
		return "", fault.New(fault.Usage, "a client would take a message that starts with %c for a command", text[0]).
			Try("begin it with a word")
	}
	// Of two deliveries at once, the second must find the agent at work on the first.
	err = w.Store.With(ctx, message.DeliveryLock(wt.ID), func() error {
		found, err := findRoute(ctx, w, wt, text)
		if err != nil {
			return err
		}
		way = found.way
		if way == InPane {
			return found.pane.Send(ctx, w.Location, found.pane.Recipient(w.Location), text, message.Options{})
		}
		return resume(ctx, w, found, timeout)
	})
	return way, err
}
