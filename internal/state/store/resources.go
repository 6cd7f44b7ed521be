package store

import (
	"crypto/rand"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Resources describes what setup makes for a worktree outside its directory, such as a database.
type Resources struct {
	// ID is AGENT_WT_ID. No other worktree on the machine has it.
	ID    string        `json:"id"`
	State ResourceState `json:"state,omitempty"`
	// Due is set until post-create has run again to its end, after a restore that may have left the resources in part.
	Due bool `json:"due,omitempty"`
	// Borrowed is set while the worktree's files may name another worktree's database or ports, because its slot,
	// name or ID has changed since post-create wrote them. pre-remove must not run then.
	Borrowed bool `json:"borrowed,omitempty"`
}

// ResourceState says whether a worktree's resources exist. It is empty if setup has made none.
type ResourceState string

// The states of resources.
const (
	Made        ResourceState = "made"         // post-create has begun, or setup has ended
	TearingDown ResourceState = "tearing-down" // pre-remove runs, has failed, or was killed
	TornDown    ResourceState = "torn-down"
)

// MayExist reports whether there may be something left to tear down.
func (r Resources) MayExist() bool { return r.State == Made || r.State == TearingDown }

// NeedRemaking reports whether post-create, if there is one, has to run again.
func (r Resources) NeedRemaking() bool { return r.State == TornDown || r.Due || r.Borrowed }

// NewResourceID returns an ID for a new worktree or check.
func NewResourceID() string { return resourceIDFrom(rand.Text()) }

// resourceIDFrom makes an ID of letters and digits only, since a database name allows no hyphen and a host name no
// underscore.
func resourceIDFrom(seed string) string { return "wt" + disk.TextDigest(seed)[:12] }

// upgradeResources gives an earlier release's record an ID that is the same each time the record is read.
func (w *Record) upgradeResources() {
	if w.Resources.ID != "" {
		return
	}
	w.Resources.ID = resourceIDFrom(w.ID + w.CreatedAt.Format(time.RFC3339Nano))
	if w.Setup == SetupDone || w.Setup == SetupBroken {
		w.Resources.State = Made
	}
}

// IsCopy reports whether the repository at common is a copy of the one at oldCommon, and not the same one moved.
func IsCopy(oldCommon, common string) bool {
	return oldCommon != common && gitdir.Is(oldCommon) && !disk.SameFile(oldCommon, common)
}

// LeaveResourcesToOriginal gives a record an ID of its own if it came along with a copy of the repository.
// What setup had made stays the original's.
func (w *Record) LeaveResourcesToOriginal(common string) {
	if w.Resources.ID == "" || !IsCopy(w.CommonDir, common) {
		return
	}
	if id := resourceIDFrom(w.ID + w.CreatedAt.Format(time.RFC3339Nano) + common); id != w.Resources.ID {
		w.ChangeResourceID(id)
	}
}

// ChangeResourceID gives a new ID to a worktree whose old one is taken. Its resources have to be made again.
func (w *Record) ChangeResourceID(id string) {
	hadSome := w.Resources.State != ""
	w.Resources = Resources{ID: id}
	if hadSome {
		w.Resources.State, w.Resources.Borrowed = TornDown, true
	}
}

// Teardown reports resources for which pre-remove did not run to its end. It holds their slot until it is dismissed.
type Teardown struct {
	Format
	// ID is the AGENT_WT_ID that the worktree or the check had.
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Path      string    `json:"path"`
	CommonDir string    `json:"home"`
	Slot      int       `json:"slot"`
	Port      int       `json:"port"`
	Why       string    `json:"why"`
	At        time.Time `json:"at"`
}

// Teardowns is the table of the teardowns that are left to the user, by ID.
func (s Store) Teardowns() Table[Teardown, *Teardown] { return Open[Teardown](s, "teardowns") }
