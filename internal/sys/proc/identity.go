// Package proc inspects, starts and ends processes. A process that cannot be seen from here counts as
// unknown, never as dead.
package proc

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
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
	// Machine identifies the computer under any hostname. It is empty where the system does not tell.
	Machine string `json:"machine,omitempty"`
}

var here = sync.OnceValue(func() Space {
	host, _ := os.Hostname()
	boot, namespace := bootAndNamespace()
	space := Space{Host: host, Boot: boot, Namespace: namespace}
	if id := machineID(); id != "" {
		space.Machine = disk.TextDigest("git-agent-wt " + id)[:16]
	}
	return space
})

// UnmarshalJSON reads a recorded ID. A process of this boot gets today's hostname, so that its IDs compare equal.
func (id *ID) UnmarshalJSON(data []byte) error {
	type plain ID
	err := json.Unmarshal(data, (*plain)(id))
	if id.PID != 0 && id.sharesPIDs(here()) {
		id.Space = here()
	}
	return err
}

func (s Space) sharesPIDs(us Space) bool { return s.Boot == us.Boot && s.Namespace == us.Namespace }

// sharesMachine reports whether two spaces are on one computer. On Linux, an equal hostname is enough even if
// Machine differs, since that changes with the network card.
func (s Space) sharesMachine(us Space) bool {
	if s.Machine == "" || us.Machine == "" {
		return s.Host == us.Host
	}
	return s.Machine == us.Machine || s.Boot != "darwin" && s.Host == us.Host
}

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
	case s.Boot != us.Boot && s.sharesMachine(us):
		return Dead
	case s.Boot != us.Boot:
		return Unknown
	case s.Namespace == us.Namespace:
		return Alive
	// On macOS a start time is a date, so a pid from an earlier boot cannot be mistaken for a new process.
	case s.Boot == "darwin" && s.sharesMachine(us):
		return Alive
	}
	return Unknown
}
