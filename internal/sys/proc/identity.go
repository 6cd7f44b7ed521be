// Package proc says who is alive and where they stand, and starts and ends
// processes. What cannot be seen from here is unknown, never dead.
package proc

import (
	"fmt"
	"os"
	"sync"
)

// ID names one process for good: a pid alone gets reused.
type ID struct {
	PID   int   `json:"pid"`
	Start int64 `json:"start"`
	Space
}

// Space is where a pid has its meaning.
type Space struct {
	Host      string `json:"host"`
	Boot      string `json:"boot"`
	Namespace string `json:"namespace"`
}

var here = sync.OnceValue(func() Space {
	host, _ := os.Hostname()
	boot, namespace := bootAndNamespace()
	return Space{Host: host, Boot: boot, Namespace: namespace}
})

// Identify names a running process.
func Identify(pid int) (ID, error) {
	process, ok := inspect(pid)
	if !ok {
		return ID{}, fmt.Errorf("no process %d is running", pid)
	}
	return process.ID(), nil
}

// Self names this process.
func Self() ID {
	process, _ := inspect(os.Getpid())
	return process.ID()
}

// Life is whether a process still runs.
type Life int

// The answers of ID.Life.
const (
	Dead Life = iota
	Alive
	Unknown
)

// Life looks the process up.
func (id ID) Life() Life {
	if id.PID == 0 {
		return Dead
	}
	if life := id.seenFrom(here()); life != Alive {
		return life
	}
	process, ok := inspect(id.PID)
	switch {
	case ok && process.start == id.Start:
		return Alive
	case !ok && hidden(id.PID):
		return Unknown
	}
	return Dead
}

// seenFrom returns Alive if the pids of a space can be looked up from ours.
func (s Space) seenFrom(us Space) Life {
	switch {
	case s.Boot != us.Boot && s.Host == us.Host:
		return Dead
	case s.Boot != us.Boot:
		return Unknown
	case s.Namespace == us.Namespace:
		return Alive
	case s.Boot == "darwin" && s.Host == us.Host: // there a start is a date, which tells one boot's process from another's
		return Alive
	}
	return Unknown
}
