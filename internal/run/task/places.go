package task

import (
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// place says that an attempt counts towards the limit.
type place struct {
	store.Format
	// Store is the directory with the task's record.
	Store   string `json:"store"`
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
	// Taker is the process that took the place. It keeps the place until the attempt is recorded.
	Taker proc.ID `json:"taker"`
	// IsLeaving is set once an idle agent has decided to give the place up.
	IsLeaving bool `json:"leaving,omitempty"`
}

func (q queue) places() store.Table[place, *place] { return store.Open[place](q.Store, "places") }

// key names the place's file. It includes the store, because a copy of a repository has the same task ids.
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
