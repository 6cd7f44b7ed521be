package store

import (
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/proc"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Kind is who made a worktree.
type Kind string

// The kinds of worktree.
const (
	KindGit  Kind = "git"
	KindHook Kind = "hook"
)

// Phase is written before the step that it announces, so that the next command
// can finish or undo what a kill interrupted.
type Phase string

// The phases of a worktree.
const (
	Creating    Phase = "creating"
	SettingUp   Phase = "setting-up" // the checkout is whole, and post-create runs or was killed
	SetupFailed Phase = "setup-failed"
	Ready       Phase = "ready"
	Removing    Phase = "removing"
)

// SetupState is how far a worktree's setup got.
type SetupState string

// The outcomes of setup.
const (
	SetupDone      SetupState = "done"
	SetupSkipped   SetupState = "skipped"
	SetupUntrusted SetupState = "untrusted"
	SetupBroken    SetupState = "failed"
)

// Record is the record that makes a worktree ours.
type Record struct {
	Format
	// ID tells this worktree from others of the same name. Its git dir holds it too.
	ID    string `json:"id"`
	Name  string `json:"name"`
	Kind  Kind   `json:"kind"`
	Phase Phase  `json:"phase"`
	Path  string `json:"path"`
	// CommonDir is the common dir, as seen when the record was written.
	CommonDir string `json:"home"`
	// GitDirName is the worktree's directory under <CommonDir>/worktrees.
	GitDirName string `json:"gitDirName"`
	// RootID tells the root from an empty mount point or another container's.
	RootID string `json:"rootId,omitempty"`

	Line
	// StartCommit is where the worktree began: its base, unless it continued a branch.
	StartCommit string `json:"startCommit"`
	// NewBranch is whether Branch was created together with this worktree.
	NewBranch bool `json:"newBranch,omitempty"`

	Ephemeral bool      `json:"ephemeral"`
	Adopted   bool      `json:"adopted,omitempty"`
	Slot      int       `json:"slot"`
	Port      int       `json:"port"`
	Sparse    []string  `json:"sparse,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	Holders   []Holder  `json:"holders,omitempty"`

	// Untrusted marks a pull request's code, which gets no secrets and runs no hook until the user asks for setup.
	Untrusted bool       `json:"untrusted,omitempty"`
	Setup     SetupState `json:"setup"`
	Copies    []Copy     `json:"copies,omitempty"`
	// AsCopied are those of Copies that no hook has adapted to this worktree.
	AsCopied  []string  `json:"asCopied,omitempty"`
	Published Published `json:"published,omitzero"`
	// Prepared is set once hooks.prepare has run in the tree, here or while it was a spare.
	Prepared *Prepared `json:"prepared,omitempty"`

	// Removal is set while the worktree is being removed, and in its trash entry.
	Removal *Removal `json:"removal,omitempty"`
	// Restoring is set while it is coming back.
	Restoring *Restoring `json:"restoring,omitempty"`
}

// Line is a line of work: where it left from, and where it is meant to go.
type Line struct {
	Branch string `json:"branch"`
	// OwnsBranch is whether we created Branch, and so may delete it.
	OwnsBranch bool   `json:"ownsBranch"`
	BaseRef    string `json:"baseRef"`
	BaseCommit string `json:"baseCommit"`
	Target     string `json:"target"`
	PR         int    `json:"pr,omitempty"`
	// Landed is the part of its history that the target has under other ids.
	Landed Landed `json:"landed,omitzero"`
}

// Key is the record's key, and the name of the worktree's directory.
func (w *Record) Key() string { return slug.Flatten(w.Name) }

// Settled reports whether it is not being created or removed.
func (w *Record) Settled() bool { return w.Phase == Ready || w.SetupUnfinished() }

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

// StopFile is where anyone may ask a task's supervisor to stop it.
func (s Store) StopFile(task string) string {
	return s.Path("tasks", task+".stop")
}

// Copy is a file that setup placed, with the SHA-256 that it had.
type Copy struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// Removal is all that finishing a removal, or undoing it later, needs to know.
type Removal struct {
	TrashID string    `json:"trashId"`
	At      time.Time `json:"at"`
	// Dir receives the files. It is on the worktree's filesystem.
	Dir string `json:"dir"`
	// From is the phase to go back to.
	From Phase `json:"from"`
	// NoFiles is set when the directory was already gone.
	NoFiles bool `json:"noFiles,omitempty"`

	HeadBranch string        `json:"headBranch"`
	HeadCommit string        `json:"headCommit"`
	Branches   []SavedBranch `json:"branches"`
	// Pin is the commit that a ref keeps. The entry's pack holds what lies beyond it.
	Pin string `json:"pin"`
	// TargetPins are the target's tips, which refs keep too, so that the pack need not copy their history.
	TargetPins []string `json:"targetPins,omitempty"`

	// KeepBranch leaves the branch alone. Otherwise it goes, if other refs hold MustBeHeld.
	KeepBranch bool   `json:"keepBranch"`
	MustBeHeld string `json:"mustBeHeld"`

	// Ignored lists what git ignored, and Disposable those directories of it that hold no work.
	Ignored    []string `json:"ignored"`
	Disposable []string `json:"disposable"`
}

// SavedBranch is a branch as it stood at a removal.
type SavedBranch struct {
	Name   string          `json:"name"`
	Tip    string          `json:"tip"`
	Config []BranchSetting `json:"config"`
}

// BranchSetting is one branch.NAME.KEY line.
type BranchSetting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Restoring is all that finishing a restore needs to know.
type Restoring struct {
	TrashID string `json:"trashId"`
	// Branches has the name under which each saved branch comes back.
	Branches []string `json:"branches"`
}

// Worktrees is the table of our worktrees, by flattened name.
func (s Store) Worktrees() Table[Record, *Record] {
	return Open[Record](s, "worktrees")
}

// KeptBranch remembers a branch of ours that outlived its worktree.
type KeptBranch struct {
	Format
	Line
	Tip string `json:"tip"`
}

// KeptBranches is the table of those, by the worktree's flattened name.
func (s Store) KeptBranches() Table[KeptBranch, *KeptBranch] {
	return Open[KeptBranch](s, "branches")
}

// SetupUnfinished reports whether setup is running, was killed, or failed.
func (w *Record) SetupUnfinished() bool { return w.Phase == SettingUp || w.Phase == SetupFailed }

// Upgrade fills in what the first release did not store.
func (w *Record) Upgrade() {
	w.Untrusted = w.Untrusted || w.PR != 0 && w.Setup == SetupSkipped
}

// HasHolder reports whether someone holds it in that role.
func (w *Record) HasHolder(role Role) bool {
	return slices.ContainsFunc(w.Holders, func(h Holder) bool { return h.Role == role })
}

// Prepared is what the result of hooks.prepare was made from.
type Prepared struct {
	Commands []string `json:"commands"`
	Copies   []Copy   `json:"copies,omitempty"`
	// Outdated is set when an input has changed since.
	Outdated bool `json:"outdated,omitempty"`
	// Link is the path that the tree had as a spare. Binaries still name it, so it leads to the worktree.
	Link string `json:"link,omitempty"`
}

// Landed says that the work up to Commit is in the target's commit As, as after a squash.
type Landed struct {
	Commit string `json:"commit"`
	As     string `json:"as"`
}

// Published is where publish last pushed a worktree's branch.
type Published struct {
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Request is the number of its pull request. Unlike Line.PR, it says nothing about trust.
	Request int `json:"request,omitempty"`
}
