// Package turn gives a message to a worktree's agent, and waits until the agent has answered it.
//
// A message never gives an agent a new right, and never starts one outside its worktree. A turn is over only when the
// agent is idle and has picked up the last message.
package turn

import (
	"errors"
	"os"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// The reasons for which an agent takes no message. Each continues a sentence that starts with a worktree's name.
var (
	ErrAtWork    = errors.New("is still at work")
	ErrNeedsUser = errors.New("waits for you")
	ErrNoAgent   = errors.New("has no agent")
)

// Outcome is how a turn stands.
type Outcome string

// The outcomes. Ended is an agent that has failed, was stopped or has quit before it answered.
const (
	Working   Outcome = "working"
	Done      Outcome = "done"
	NeedsUser Outcome = "waiting"
	Ended     Outcome = "ended"
)

// Turn is the latest turn of one agent.
type Turn struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Message has the agent's last words, its question or its error.
	Message *string `json:"message"`
	// Task is nil for an agent that the user has started.
	Task *task.Task `json:"task"`
}

// Err says why the turn is not done. It is nil if it is.
func (t *Turn) Err() error {
	name := shellescape.Quote(t.Name)
	switch {
	case t.Outcome == Done:
		return nil
	case t.Outcome == Working:
		return fault.New(fault.Refused, "%s %w", t.Name, ErrAtWork).Try("wait with 'git agent-wt wait --turn %s'", name)
	case t.Outcome == NeedsUser:
		return fault.New(fault.Refused, "%s %w: %s", t.Name, ErrNeedsUser, phrase.Or(t.Message, "it has a question")).
			Try("answer in its terminal, or go there with 'git agent-wt attach %s'", name)
	case t.Task != nil && t.Task.Problem != nil:
		return t.Task.Problem
	}
	ended := fault.New(fault.Failed, "the agent of %s ended before it had answered", t.Name)
	if t.Task == nil {
		return ended.Try("start it again")
	}
	return ended.Try("see 'git agent-wt logs %[1]s', and continue it with 'git agent-wt resume %[1]s'", name)
}

// noAgent is the refusal for a worktree without an agent. detail narrows down which kind of agent it lacks.
func noAgent(name, detail string) *fault.Error {
	return fault.New(fault.Refused, "%s %w%s", name, ErrNoAgent, detail).
		Try("start one with 'git agent-wt run --name %s --prompt TEXT'", shellescape.Quote(name))
}

// InsideHook reports whether hooks.turn-done has started this process. A message from there would end in another
// turn, which would run the hook again.
func InsideHook() bool { return os.Getenv(activity.TurnVariable) != "" }
