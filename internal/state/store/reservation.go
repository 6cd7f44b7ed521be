package store

import (
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Reservation keeps a name and a commit for the worktree of a queued task.
type Reservation struct {
	Format
	Name string `json:"name"`
	// Task is the id of the only task that may use the name.
	Task string `json:"task"`
	Line
	// Start is the commit to check out. It is empty where a hook makes the worktree.
	Start string `json:"start"`
	// AskedBranch and Sparse are the values of --branch and --sparse.
	AskedBranch string   `json:"askedBranch,omitempty"`
	Sparse      []string `json:"sparse,omitempty"`
}

// Reservations is the table of reservations, by ReservationKey.
func (s Store) Reservations() Table[Reservation, *Reservation] {
	return Open[Reservation](s, "reserved")
}

// ReservationKey is the same for all names that share a NameLock.
func ReservationKey(name string) string { return strings.ToLower(slug.Flatten(name)) }

// Reservation returns the reservation of a name, or nil. It ignores one whose task is gone.
func (s Store) Reservation(name string) (*Reservation, error) {
	found, err := s.Reservations().Get(ReservationKey(name))
	if found == nil || !s.HasTask(found.Task) {
		return nil, err
	}
	return found, nil
}

// HasTask reports whether a task is recorded, or is about to be.
func (s Store) HasTask(id string) bool {
	// The lock comes first, because its holder writes the record before it lets go.
	return s.Held(ItemLock("task", id)) || disk.Exists(s.Path("tasks", id+".json"))
}

// HasQueued reports whether a name has ever been reserved here.
func (s Store) HasQueued() bool { return disk.Exists(s.Reservations().Dir()) }
