package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// queue is the state behind tasks.max, which all of the user's repositories share.
//
// A task that runs has a place, which is a file. A task that waits holds a ticket, which is a kernel lock. Neither
// needs to be given back: a place counts only while its task lives, and a ticket is free once its holder has died.
type queue struct{ store.Store }

// queueLock is held from counting the places until one is taken.
const queueLock store.LockName = "queue"

const ticketPrefix = "ticket-"

// place says that an attempt counts towards the limit.
type place struct {
	store.Format
	// Store is the directory with the task's record.
	Store   string `json:"store"`
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
	// Taker stands for the attempt until that is recorded.
	Taker proc.ID `json:"taker"`
	// IsLeaving is set once an idle agent has decided to give the place up.
	IsLeaving bool `json:"leaving,omitempty"`
}

// head names the process that waits first in line, so that a task which leaves its place can wake it.
type head struct {
	store.Format
	Process proc.ID `json:"process"`
}

const headKey = "head"

func (q queue) heads() store.Table[head, *head] { return store.Open[head](q.Store, "line") }

func openQueue() (queue, error) {
	user, err := store.MakeUser()
	return queue{user}, err
}

func (q queue) places() store.Table[place, *place] { return store.Open[place](q.Store, "places") }

// key tells the task from the one with its id in a copy of the repository.
func (p *place) key() string { return p.Task + "-" + disk.TextDigest(p.Store)[:8] }

// place returns the place that this attempt has, or would take.
func (r *Run) place() *place {
	return &place{Store: r.Loc.Store.Dir, Task: r.ID, Attempt: r.Number, Taker: proc.Self()}
}

// isOccupied reports whether the place's task is still at work, with or without its supervisor.
func (p *place) isOccupied() bool {
	s := store.Store{Dir: p.Store}
	// The taker is looked at first, because it records the attempt before it exits.
	hasTaker := p.Taker.Life() == proc.Alive
	record, _ := Read(s, p.Task) // without a record, the processes decide
	switch {
	case record == nil || record.Number < p.Attempt:
		return hasTaker || len(proc.Marked(verdict.TaskMark(p.Task))) > 0
	case record.Ended() || record.Number > p.Attempt:
		return false
	}
	return !record.unsupervised || record.Agent.Life() == proc.Alive || len(record.leftovers()) > 0
}

// occupied returns the places that are in use, and deletes the others. The caller holds queueLock.
func (q queue) occupied() ([]*place, error) {
	all, unreadable, err := q.places().All()
	for _, each := range unreadable {
		if fault.Is(each.Err, fault.Damaged) { // it names no task, so nothing could ever free it
			err = errors.Join(err, q.places().Delete(each.Key))
		} else {
			err = errors.Join(err, each.Err)
		}
	}
	var inUse []*place
	for _, p := range all {
		if p.isOccupied() {
			inUse = append(inUse, p)
		} else {
			err = errors.Join(err, q.places().Delete(p.key()))
		}
	}
	return inUse, err
}

// ticket names the lock that the task holds while it waits. The names sort in the order of the line.
func (r *Record) ticket() store.LockName {
	return store.LockName(fmt.Sprintf("%s%020d-%s", ticketPrefix, r.Ticket.UnixNano(), r.ID))
}

// tickets lists the line from its head. It may include the tickets of tasks that have died.
func (q queue) tickets() ([]store.LockName, error) {
	entries, err := os.ReadDir(q.Path("locks"))
	if disk.Absent(err) {
		return nil, nil
	}
	var tickets []store.LockName
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ticketPrefix) {
			tickets = append(tickets, store.LockName(entry.Name()))
		}
	}
	return tickets, err
}

// ahead returns the ticket of the task that waits just before own, or "". It deletes the dead tickets that it passes.
// The caller holds queueLock.
func (q queue) ahead(own store.LockName) (store.LockName, error) {
	tickets, err := q.tickets()
	for _, ticket := range slices.Backward(tickets) {
		if ticket >= own {
			continue
		}
		unlock, err := q.TryLock(ticket)
		if unlock == nil {
			return ticket, err
		}
		unlock()
	}
	return "", err
}

// turn is the answer to a request for a place.
type turn struct {
	hasPlace bool
	// behind is the ticket to wait for. It is empty at the head of the line.
	behind store.LockName
}

// ask gives the task a place if nobody waits before it and fewer than limit are in use. A limit of 0 is none.
// The caller holds queueLock.
func (q queue) ask(r *Run, limit int) (turn, error) {
	behind, err := q.ahead(r.ticket())
	if behind != "" || err != nil {
		return turn{behind: behind}, err
	}
	own := r.place()
	inUse, err := q.occupied()
	others := slices.DeleteFunc(inUse, func(p *place) bool { return p.key() == own.key() })
	if err != nil || limit > 0 && len(others) >= limit {
		return turn{}, err
	}
	return turn{hasPlace: true}, q.places().Put(own.key(), own)
}

// hasPlace reports whether this attempt has its place already. The caller holds queueLock.
func (q queue) hasPlace(r *Run) bool {
	found, _ := q.places().Get(r.place().key()) // in doubt, the task asks again
	return found != nil && found.Attempt == r.Number
}

// leavePlace frees the attempt's place. The caller still holds the task's lock, so no later attempt has one yet.
func (r *Run) leavePlace() {
	user, err := store.User()
	if err != nil || !r.IsCounted {
		return
	}
	q := queue{user}
	_ = q.places().Delete(r.place().key()) // the next count deletes it too
	if first, _ := q.heads().Get(headKey); first != nil {
		first.Process.Wake()
	}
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
	return slices.ContainsFunc(inUse, func(p *place) bool {
		record, _ := Read(store.Store{Dir: p.Store}, p.Task)
		if record == nil || record.ID == r.ID {
			return false
		}
		return slices.Contains(starters, p.Task) || callers[record.Agent.PID] && record.Agent.Life() == proc.Alive
	})
}
