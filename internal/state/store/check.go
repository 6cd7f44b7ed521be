package store

import (
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// CheckName is the name of the check's checkout, which no worktree may take.
const CheckName = "agent-wt-check"

// CheckRun is a check that has begun, and has not been cleaned up after. It holds a slot, as a worktree does.
// Only the holder of the check lock writes it.
type CheckRun struct {
	Format
	// ID marks the check's processes.
	ID     string  `json:"id"`
	Runner proc.ID `json:"runner"`
	// Session is the runner's, in which the hooks start.
	Session int    `json:"session"`
	Path    string `json:"path"`
	// CommonDir tells the repository from a copy of it.
	CommonDir string `json:"home"`
	Base      string `json:"base"`
	Slot      int    `json:"slot"`
	Port      int    `json:"port"`
	// ResourceID is the AGENT_WT_ID of this one check.
	ResourceID string `json:"resourceId"`
	// NeedsPreRemove is set from just before post-create starts.
	NeedsPreRemove bool `json:"needsPreRemove"`
}

// Upgrade fills in what earlier releases did not store.
func (r *CheckRun) Upgrade() {
	if r.ResourceID == "" {
		r.ResourceID = resourceIDFrom(r.ID + r.Path)
	}
}

const checkRunKey = "check-run"

func (s Store) checkRuns() Table[CheckRun, *CheckRun] { return Open[CheckRun](s, "") }

// CheckRun returns the check that is running or was killed, or nil.
func (s Store) CheckRun() (*CheckRun, error) { return s.checkRuns().Get(checkRunKey) }

// SaveCheckRun records a check before it starts anything.
func (s Store) SaveCheckRun(run *CheckRun) error { return s.checkRuns().Put(checkRunKey, run) }

// DeleteCheckRun forgets the check, and so frees its slot.
func (s Store) DeleteCheckRun() error { return s.checkRuns().Delete(checkRunKey) }

// HasCheckRun reports whether a check is running or was killed. It costs one stat call.
func (s Store) HasCheckRun() bool { return disk.Exists(s.checkRuns().File(checkRunKey)) }
