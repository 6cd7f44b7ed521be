package activity

import (
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// TurnTimes say when the main agent last began a turn, gave a sign of work, and ended a turn.
type TurnTimes struct {
	Began  time.Time `json:"began,omitzero"`
	Worked time.Time `json:"worked,omitzero"`
	Ended  time.Time `json:"ended,omitzero"`
}

// after returns the times once the event has come to an agent whose turn was in that state.
func (t TurnTimes) after(event agent.Event, state State) TurnTimes {
	switch now := store.Now(); {
	case event.Subagent != "":
	case event.Status == agent.Finished, event.Status == agent.Failed:
		t.Ended = now
	case event.Status == agent.Working, event.Status == agent.Asks:
		t.Worked = now
		if state != Working {
			t.Began = now
		}
	}
	return t
}

// Sent records the last message that was typed into an agent's pane. The agent's report still says "done" until the
// client picks that message up.
type Sent struct {
	store.Format
	To proc.ID `json:"to"`
	// Started and Entered are the times before the first key and after the last.
	Started time.Time `json:"started"`
	Entered time.Time `json:"entered"`
	// StartsTurn is true for a message that must start a turn. It is false for an answer to a question, for a command
	// of the client, and for a message to a working agent, which may take it into the turn that is under way.
	StartsTurn bool `json:"startsTurn,omitempty"`
}

// pickUpTime is how long a client may take to start a turn for a message that need not start one.
const pickUpTime = 5 * time.Second

func allSent(s store.Store) store.Table[Sent, *Sent] { return store.Open[Sent](s, "sent") }

// RecordSent stores the last message to the agent with that key.
func RecordSent(s store.Store, key string, sent Sent) error { return allSent(s).Put(key, &sent) }

// Unread returns the last message to the agent of the report, if the agent has yet to pick it up. r may be nil.
func (r *Report) Unread(s store.Store, key string) *Sent {
	sent, _ := allSent(s).Get(key) // the next message replaces a damaged record
	if r == nil || sent == nil {
		return nil
	}
	isUnread := !r.Times.Worked.After(sent.Started) && !r.Times.Ended.After(sent.Entered) && sent.To == r.Process
	if !sent.StartsTurn || !r.FromHooks {
		freeSince := slices.MaxFunc([]time.Time{sent.Entered, r.Times.Ended}, time.Time.Compare)
		mayStillBegin := time.Since(freeSince) < pickUpTime && sent.To.Life() != proc.Dead
		isUnread = mayStillBegin && !r.Times.Began.After(sent.Entered)
	}
	if !isUnread {
		return nil
	}
	return sent
}
