package task

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

const ticketPrefix = "ticket-"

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
