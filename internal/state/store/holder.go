package store

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Role is the way in which a Holder uses a worktree.
type Role string

// The roles of a holder.
const (
	Owner     Role = "owner"
	Agent     Role = "task"
	PostStart Role = "post-start"
	Session   Role = "session"
	// CutOff is what becomes of the claim of a resumable task whose processes are gone.
	CutOff Role = "cut-off"
)

// Holder records that someone is using a worktree. The claim ends when its processes do.
type Holder struct {
	Role Role `json:"role"`
	// ID identifies the task or the session.
	ID string `json:"id,omitempty"`
	// Processes are the processes that keep the claim alive. For a task, the first is its supervisor.
	Processes []proc.ID `json:"processes"`
	// Resumable is true for a task that is kept if it is cut off. Its claim then keeps gc away from the worktree.
	Resumable bool `json:"resumable,omitempty"`
}

// Life returns Alive if any of the holder's processes runs, and Dead only if all are known to have ended.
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

// HasHolder reports whether the worktree has a holder with that role.
func (w *Record) HasHolder(role Role) bool {
	return slices.ContainsFunc(w.Holders, func(h Holder) bool { return h.Role == role })
}

// StopFile is where anyone may ask a task's supervisor to stop it.
func (s Store) StopFile(task string) string {
	return s.Path("tasks", task+".stop")
}

// StopLock is held while a task is being stopped, so that no process is signalled twice.
func StopLock(task string) LockName { return ItemLock("stop", task) }
