package message

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

const lookInterval = 50 * time.Millisecond

// status looks at the pane, and refuses unless a key would reach the agent.
func (d delivery) status(ctx context.Context) (tmux.Status, error) {
	status, err := d.Pane.Status(ctx)
	switch {
	case err != nil:
		return status, err
	case !status.TakesInput:
		return status, d.refuse("is in a pane that takes no input")
	case !d.Process.HasKeyboardOf(status.PID):
		return status, d.refuse("is not the program in the foreground of its pane; it may be suspended")
	}
	return status, nil
}

// look reads the client's screen. An input without the cursor does not count, since a dialog has the keyboard then.
func (d delivery) look(ctx context.Context) (agent.Screen, error) {
	status, err := d.status(ctx)
	if err != nil {
		return agent.Screen{}, err
	}
	screen := d.Client.ReadScreen(status.Screen)
	hasCursor := screen.InputTop <= status.CursorRow && status.CursorRow <= screen.InputBottom
	if screen.HasInput() && !hasCursor {
		return agent.Screen{}, nil
	}
	return screen, nil
}

// condition is something that a screen may show.
type condition func(agent.Screen) bool

// await looks until the screen is as wanted, or the time is up.
func (d delivery) await(ctx context.Context, limit time.Duration, isWanted condition) (agent.Screen, bool, error) {
	for deadline := time.Now().Add(limit); ; time.Sleep(lookInterval) {
		screen, err := d.look(ctx)
		if err != nil {
			return screen, false, err
		}
		if isWanted(screen) || time.Now().After(deadline) {
			return screen, isWanted(screen), nil
		}
	}
}

// awaitSteady looks until the screen has been as wanted for some time without a break.
func (d delivery) awaitSteady(ctx context.Context, hold time.Duration, isWanted condition) (agent.Screen, bool, error) {
	var since time.Time
	return d.await(ctx, reactionTime, func(screen agent.Screen) bool {
		if !isWanted(screen) {
			since = time.Time{}
			return false
		}
		if since.IsZero() {
			since = time.Now()
		}
		return time.Since(since) >= hold
	})
}

// confirm waits for the sign that the client has taken the last key. A client that has ended has taken it too.
func (d delivery) confirm(ctx context.Context, otherwise string, hasTaken condition) error {
	_, isTaken, err := d.await(ctx, reactionTime, hasTaken)
	if isTaken || err != nil {
		return ctx.Err()
	}
	return fault.New(fault.Refused, "%s has not reacted, and %s", d.Name, otherwise).
		Try("go to its pane with '%s'", d.attachLine())
}
