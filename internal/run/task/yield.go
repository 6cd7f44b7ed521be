package task

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/message"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// idleInterval is how often the supervisor of a pane asks whether a queued task needs its place.
const idleInterval = time.Second

// yieldPlace ends the task's agent if that is idle and a queued task needs its place. It reports whether it did.
func (r *Run) yieldPlace(ctx context.Context) bool {
	user, err := store.User()
	if err != nil {
		return false
	}
	q := queue{user}
	if tickets, _ := q.tickets(); len(tickets) == 0 || !r.isIdle(ctx) || r.isAttended(ctx) {
		return false
	}
	// No message may be typed between the last look at the agent and its end.
	pane := tmux.Pane{Socket: r.TmuxSocket, ID: r.Pane}
	for _, lock := range []store.LockName{message.DeliveryLock(r.ActivityKey()), message.PaneLock(pane)} {
		unlock, _ := r.Loc.Store.TryLock(lock)
		if unlock == nil {
			return false
		}
		defer unlock()
	}
	own := r.place()
	err = q.With(ctx, queueLock, func() error {
		if !q.needsAnotherPlace() || !r.isIdle(ctx) {
			return nil
		}
		own.IsLeaving = true
		return q.places().Put(own.key(), own)
	})
	if err != nil || !own.IsLeaving {
		return false
	}
	r.hasYielded = true
	r.stopProcesses(ctx)
	return true
}

// needsAnotherPlace reports whether more tasks wait than there are places free or about to be. The caller holds
// queueLock.
func (q queue) needsAnotherPlace() bool {
	tasks, settingsErr := config.ReadTasks()
	inUse, placesErr := q.occupied()
	tickets, ticketsErr := q.tickets()
	if errors.Join(settingsErr, placesErr, ticketsErr) != nil || tasks.Max == 0 {
		return false
	}
	staying := slices.DeleteFunc(inUse, func(p occupancy) bool { return p.IsLeaving })
	waiting := slices.DeleteFunc(tickets, func(ticket store.LockName) bool { return !q.Held(ticket) })
	return len(waiting) > 0 && len(staying)+len(waiting) > tasks.Max
}

// isIdle reports whether the task's agent has finished its turn, and has no message to pick up.
func (r *Run) isIdle(ctx context.Context) bool {
	report := r.Report(r.Loc.Store)
	if !report.Now("").IsIdle() || report.Unread(r.Loc.Store, r.ActivityKey()) != nil {
		return false
	}
	if !r.isolated() {
		return len(report.BusyOthers()) == 0
	}
	wt, err := r.FindWorktree(r.Loc)
	return err == nil && worktree.AgentIn(ctx, r.Loc, wt).State == worktree.AgentIdle
}

// isAttended reports whether the user is attached to the task's pane, or may be. In the user's own window only the
// selected pane counts: the others are always in view there, and would hold up the queue for good.
func (r *Run) isAttended(ctx context.Context) bool {
	seen, err := tmux.Pane{Socket: r.TmuxSocket, ID: r.Pane}.Audience(ctx)
	isInOurSession := r.Attach != ""
	return err != nil || seen.IsShown && (seen.IsSelected || isInOurSession)
}
