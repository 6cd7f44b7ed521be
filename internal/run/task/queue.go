package task

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// queue is the state behind tasks.max, which all of the user's repositories share.
//
// A task that runs has a place, which is a file. A task that waits holds a ticket, which is a kernel lock. Neither
// needs to be given back: a place counts only while its task lives, and a ticket is free once its holder has died.
type queue struct{ store.Store }

// queueLock is held from counting the places until one is taken.
const queueLock store.LockName = "queue"

func openQueue() (queue, error) {
	user, err := store.MakeUser()
	return queue{user}, err
}

// admission is the answer to a request for a place.
type admission struct {
	hasPlace bool
	// behind is the ticket to wait for. It is empty at the head of the line.
	behind store.LockName
	// inUse has the places that keep the head of the line waiting.
	inUse []occupancy
}

// ask gives the task a place if nobody waits before it and fewer than limit are in use. A limit of 0 is none.
// The caller holds queueLock.
func (q queue) ask(r *Run, limit int) (admission, error) {
	behind, err := q.ahead(r.ticket())
	if behind != "" || err != nil {
		return admission{behind: behind}, err
	}
	own := r.place()
	inUse, err := q.occupied()
	others := slices.DeleteFunc(inUse, func(p occupancy) bool { return p.key() == own.key() })
	if err != nil || limit != 0 && len(others) >= limit {
		return admission{inUse: others}, err
	}
	return admission{hasPlace: true}, q.places().Put(own.key(), own)
}

// admit gives a background attempt a place, or else marks it as queued. A foreground run, a server and a remote task
// need no place.
func (r *Run) admit(ctx context.Context, limit int) error {
	if r.Role != store.Agent || r.Mode == Foreground || r.Isolation == Remote {
		return nil
	}
	r.IsCounted = true
	if r.Ticket.IsZero() {
		r.Ticket = r.SpawnedAt
	}
	q, err := openQueue()
	if err == nil {
		err = q.With(ctx, queueLock, func() error { return q.admit(r, limit) })
	}
	// A task that need not wait starts even where a sandbox keeps it from recording its place.
	if err != nil && (limit == 0 || os.Getenv(workspace.TaskVariable) != "") {
		r.IsCounted = false
		return nil
	}
	return err
}

func (q queue) admit(r *Run, limit int) error {
	own := r.place()
	if limit > 0 {
		if got, err := q.ask(r, limit); got.hasPlace || err != nil {
			return err
		}
		if !q.isNested(r) {
			r.State, r.Limit = Queued, limit
			return nil
		}
	}
	return q.places().Put(own.key(), own)
}

// isNested reports whether a task that has not ended has started or resumed this one. That task may wait for this
// one, and would then never free the place that this one needs.
func (q queue) isNested(r *Run) bool {
	starters := []string{os.Getenv(workspace.TaskVariable), r.StartedBy}
	for _, id := range starters {
		if record, _ := Read(r.Loc.Store, filepath.Base(id)); record != nil && !record.Over() && record.ID != r.ID {
			return true
		}
	}
	// The starter may be in another repository, and its client may run tools without the task's variables.
	inUse, _ := q.occupied()
	table, _ := proc.Scan() // the ancestors are found without the table too
	callers := table.Callers()
	return slices.ContainsFunc(inUse, func(p occupancy) bool {
		if p.record == nil || p.Task == r.ID {
			return false
		}
		return slices.Contains(starters, p.Task) || callers[p.record.Agent.PID] && p.record.Agent.Life() == proc.Alive
	})
}
