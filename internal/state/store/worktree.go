package store

import (
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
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
	Resources Resources `json:"resources,omitzero"`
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
	// SentFeedback has the keys of the CI logs and review comments that the agent was given, oldest first.
	SentFeedback []string `json:"sentFeedback,omitempty"`
	// Placed has a seal for each directory that setup or prepare made before anyone had the worktree, by its path.
	Placed map[string]disk.Seal `json:"placed,omitempty"`
	// Prepared is set once hooks.prepare has run in the tree, here or while it was a spare.
	Prepared *Prepared `json:"prepared,omitempty"`
	// MovedFrom is the path that the installed files still name, after a git worktree move.
	MovedFrom string `json:"movedFrom,omitempty"`

	// Removal is set while the worktree is being removed, and in its trash entry.
	Removal *Removal `json:"removal,omitempty"`
	// Restoring is set while it is coming back.
	Restoring *Restoring `json:"restoring,omitempty"`
}

// Key is the record's key, and the name of the worktree's directory.
func (w *Record) Key() string { return slug.Flatten(w.Name) }

// Settled reports whether it is not being created or removed.
func (w *Record) Settled() bool { return w.Phase == Ready || w.SetupUnfinished() }

// NoteSentFeedback adds keys to SentFeedback. The oldest keys go, so that the record stays small.
func (w *Record) NoteSentFeedback(keys []string) {
	const most = 5000
	w.SentFeedback = append(w.SentFeedback, keys...)
	w.SentFeedback = w.SentFeedback[max(0, len(w.SentFeedback)-most):]
}

// CopyPaths lists the paths of some copies.
func CopyPaths(copies []Copy) (paths []string) {
	for _, copied := range copies {
		paths = append(paths, copied.Path)
	}
	return paths
}

// Copy is a file that setup placed, with the SHA-256 that it had.
type Copy struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// CopyDigests has the digest of each copy, by its path.
func (w *Record) CopyDigests() map[string]string {
	digests := make(map[string]string, len(w.Copies))
	for _, copied := range w.Copies {
		digests[copied.Path] = copied.Digest
	}
	return digests
}

// Scratch is an unused path on the worktree's filesystem, where files are assembled.
func (w *Record) Scratch() string { return ScratchFor(w.Path, w.ID) }

// ScratchFor returns the scratch path of the checkout at top, which has the given id.
func ScratchFor(top, id string) string {
	return filepath.Join(filepath.Dir(top), StoreDir, "scratch", id)
}

// Worktrees is the table of our worktrees, by flattened name.
func (s Store) Worktrees() Table[Record, *Record] {
	return Open[Record](s, "worktrees")
}

// SetupUnfinished reports whether setup is running, was killed, or failed.
func (w *Record) SetupUnfinished() bool { return w.Phase == SettingUp || w.Phase == SetupFailed }

// Upgrade fills in what earlier releases did not store.
func (w *Record) Upgrade() {
	w.Untrusted = w.Untrusted || w.PR != 0 && w.Setup == SetupSkipped
	w.upgradeResources()
}

// Prepared is what the result of hooks.prepare was made from.
type Prepared struct {
	Commands []string `json:"commands"`
	Copies   []Copy   `json:"copies,omitempty"`
	// Outdated is set when an input has changed since.
	Outdated bool `json:"outdated,omitempty"`
	// Link is the path that the tree had as a spare. Binaries still name it, so it leads to the worktree.
	Link string `json:"link,omitempty"`
	// Template is the id of the template that the installed files were copied from.
	Template string `json:"template,omitempty"`
	// Observed adds to setup.inputs. An earlier release stored none.
	Observed *Observed `json:"observed,omitempty"`
}

// Observed is what hooks.prepare was seen to use. Paths are relative to the top of the checkout, which is ".".
type Observed struct {
	// Read are the files that it read. A directory stands for all that is below it.
	Read []string `json:"read,omitempty"`
	// Listed are the directories whose entries it read.
	Listed []string `json:"listed,omitempty"`
	// Witnesses has one file from below each subdirectory of Listed. While that file exists, so does the subdirectory.
	Witnesses []string `json:"witnesses,omitempty"`
	// Linked are the inputs behind setup.symlink, each with a stamp of its original. A directory stands for all that
	// is below it, or with a final slash only for the names in it.
	Linked []Copy `json:"linked,omitempty"`
}
