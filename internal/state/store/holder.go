package store

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Role is in what way a Holder uses a worktree.
type Role string

// The roles of a holder.
const (
	Owner     Role = "owner"
	Agent     Role = "task"
	PostStart Role = "post-start"
	Session   Role = "session"
)

// Holder is a claim of use. It ends with its processes.
type Holder struct {
	Role Role `json:"role"`
	// ID is the task's or the session's.
	ID string `json:"id,omitempty"`
	// Processes begins with the supervisor, for a task.
	Processes []proc.ID `json:"processes"`
}

// Life is alive while any of the holder's processes is.
func (h Holder) Life() proc.Life {
	life := proc.Dead
	for _, id := range h.Processes {
		switch id.Life() {
		case proc.Alive:
			return proc.Alive
		case proc.Unknown:
			life = proc.Unknown
		case proc.Dead:
		}
	}
	return life
}

// HasHolder reports whether someone holds it in that role.
func (w *Record) HasHolder(role Role) bool {
	return slices.ContainsFunc(w.Holders, func(h Holder) bool { return h.Role == role })
}

// StopFile is where anyone may ask a task's supervisor to stop it.
func (s Store) StopFile(task string) string {
	return s.Path("tasks", task+".stop")
}

// StopLock is held while a task's processes are being ended, so that none is asked twice.
func StopLock(task string) LockName { return ItemLock("stop", task) }
