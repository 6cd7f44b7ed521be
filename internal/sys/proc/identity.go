// Package proc inspects, starts and ends processes. A process that cannot be seen from here counts as
// unknown, never as dead.
package proc

import (
	"fmt"
	"os"
	"sync"
)

// ID identifies one process. It includes the start time, because pids are reused.
type ID struct {
	PID   int   `json:"pid"`
	Start int64 `json:"start"`
	Space
}

// Space is the host, boot and pid namespace in which a pid is valid.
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

// Life reports whether the process still runs.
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

// seenFrom says what can be known from our space about the processes of s. It returns Alive if their pids can
// be looked up, Dead if their host has rebooted, and Unknown otherwise.
func (s Space) seenFrom(us Space) Life {
	switch {
	case s.Boot != us.Boot && s.Host == us.Host:
		return Dead
	case s.Boot != us.Boot:
		return Unknown
	case s.Namespace == us.Namespace:
		return Alive
	// On macOS a start time is a date, so a pid from an earlier boot cannot be mistaken for a new process.
	case s.Boot == "darwin" && s.Host == us.Host:
		return Alive
	}
	return Unknown
}
