package pool

import (
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// warmRequest is the number of spares that warm has asked for.
type warmRequest struct {
	store.Format
	Count int `json:"count"`
}

const warmKey = "warm"

func warmRequests(s store.Store) store.Table[warmRequest, *warmRequest] {
	return store.Open[warmRequest](s, "")
}

// Wanted is the number that warm last asked for, or 0.
func Wanted(s store.Store) int {
	if request, _ := warmRequests(s).Get(warmKey); request != nil {
		return request.Count
	}
	return 0
}

// offFile exists if the last warm asked for no spares. It is empty, so that a full disk has room for it.
func (p Pool) offFile() string { return p.Store.Path("warm-off") }

// isOff reports whether nothing may be installed in the background.
func (p Pool) isOff() bool { return disk.Exists(p.offFile()) }

// setWanted sets the number to refill to.
func (p Pool) setWanted(count int) error {
	requests := warmRequests(p.Store)
	if _, err := requests.Get(warmKey); store.IsNewer(err) {
		return err
	}
	if count == 0 {
		return requests.Delete(warmKey)
	}
	if err := requests.Put(warmKey, &warmRequest{Count: count}); err != nil {
		return err
	}
	return disk.Remove(p.offFile())
}
