package task

import (
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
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

const placesTable = "places"

func (q queue) places() store.Table[place, *place] { return store.Open[place](q.Store, placesTable) }

// key names the place's file. It includes the store, because a copy of a repository has the same task ids.
func (p *place) key() string { return p.Task + "-" + disk.TextDigest(p.Store)[:8] }

// place returns the place that this attempt has, or would take.
func (r *Run) place() *place {
	return &place{Store: r.Loc.Store.Dir, Task: r.ID, Attempt: r.Number, Taker: proc.Self()}
}

// occupied returns the places that are in use, and deletes the others. The caller holds queueLock.
func (q queue) occupied() ([]occupancy, error) {
	all, unreadable, err := q.places().All()
	for _, each := range unreadable {
		if fault.Is(each.Err, fault.Damaged) { // it names no task, so nothing could ever free it
			err = errors.Join(err, q.places().Delete(each.Key))
		} else {
			err = errors.Join(err, each.Err)
		}
	}
	var inUse []occupancy
	for _, found := range inspectAll(all) {
		if found.isFree {
			err = errors.Join(err, q.places().Delete(found.key()))
		} else {
			inUse = append(inUse, found)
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
	_ = queue{user}.places().Delete(r.place().key()) // the next count deletes it too
}
