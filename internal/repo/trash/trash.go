// Package trash keeps removed worktrees so that they can come back whole.
//
// An entry's files stay files, in a directory on the worktree's filesystem.
// Its git dir and a pack of its objects stay in the store. Only the holder of
// an entry's lock changes it, and its phase is written before each step.
package trash

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Phase says where an entry's files are.
type Phase string

// The phases of an entry.
const (
	// Whole means that the tree is as it was removed.
	Whole Phase = "whole"
	// Splitting means that the planned paths are each in the tree or in the residue.
	Splitting Phase = "splitting"
	// Residue means that the tree is a checkout with the residue laid over it.
	Residue Phase = "residue"
	// Deleting means that the entry is being deleted, and can no longer be restored.
	Deleting Phase = "deleting"
)

// Entry is one removal.
type Entry struct {
	store.Format
	Phase Phase `json:"phase"`
	// Worktree is the removed worktree's record, including its Removal.
	Worktree store.Record `json:"worktree"`
	// Snapshot is the checkout that a Residue entry builds on.
	Snapshot *checkout.Snapshot `json:"snapshot,omitempty"`
	// StaysWhole is set once splitting has proved impossible.
	StaysWhole bool `json:"staysWhole,omitempty"`
	// Dropped lists the ignored directories that were deleted to meet the size cap. HandedOn lists the
	// directories that pool.keep gave to the next worktree.
	Dropped  []string `json:"dropped,omitempty"`
	HandedOn []string `json:"handedOn,omitempty"`
	// Installed are the roots of the Install that a Residue entry leaves out.
	Installed []string `json:"installed,omitempty"`
	// LostCommit is the removed HEAD, if a restore found its history gone. LostFiles is set if the restore
	// could not write all unchanged files either.
	LostCommit string `json:"lostCommit,omitempty"`
	LostFiles  bool   `json:"lostFiles,omitempty"`
	// Size is the space that the entry takes. It is nil until the entry has been split, or is known to stay whole.
	Size *int64 `json:"size,omitempty"`

	// Dir is where the files are now.
	Dir string `json:"-"`
}

// ID names the entry.
func (e *Entry) ID() string { return e.Worktree.Removal.TrashID }

// Tree is the directory that was the worktree.
func (e *Entry) Tree() string { return filepath.Join(e.Dir, "tree") }

func (e *Entry) residue() string { return filepath.Join(e.Dir, "residue") }

// Trash is the entries of one repository.
type Trash struct {
	Repo  git.Repo
	Store store.Store
}

// Lock names the lock of an entry.
func Lock(id string) store.LockName { return store.ItemLock("trash", id) }

// GitDir is where an entry keeps the worktree's git dir.
func (t Trash) GitDir(id string) string {
	return filepath.Join(t.StateDir(id), "git")
}

func (t Trash) entries() store.Table[Entry, *Entry] {
	return store.Open[Entry](t.Store, "trash")
}

// Put writes an entry.
func (t Trash) Put(entry *Entry) error {
	return t.entries().Put(entry.ID(), entry)
}

// Get returns nil when there is no such entry.
func (t Trash) Get(id string) (*Entry, error) {
	entry, err := t.entries().Get(id)
	if fault.Is(err, fault.Damaged) {
		entry = t.salvage(id)
	}
	if entry == nil || !t.locate(entry) {
		return nil, err
	}
	return entry, nil
}

// All lists the entries, newest first. In a copied repository, it leaves out the entries that belong to the original.
func (t Trash) All() ([]*Entry, []store.Unreadable, error) {
	entries, failed, err := t.entries().All()
	var unreadable []store.Unreadable
	for _, bad := range failed {
		if salvaged, _ := t.Get(bad.Key); salvaged != nil {
			entries = append(entries, salvaged)
		} else {
			unreadable = append(unreadable, bad)
		}
	}
	entries = slices.DeleteFunc(entries, func(entry *Entry) bool { return !t.locate(entry) })
	slices.SortFunc(entries, func(a, b *Entry) int { return b.Worktree.Removal.At.Compare(a.Worktree.Removal.At) })
	return entries, unreadable, err
}

func (t Trash) locate(entry *Entry) (ours bool) {
	removal := entry.Worktree.Removal
	if removal == nil || filepath.Base(removal.Dir) != removal.TrashID {
		return false
	}
	entry.Dir, ours = store.Relocate(removal.Dir, entry.Worktree.CommonDir, t.Repo.CommonDir)
	return ours
}

// Change runs do on the current state of an entry, under its lock. It does nothing if the entry is gone or InUse.
func (t Trash) Change(ctx context.Context, id string, do func(*Entry) error) error {
	return t.Store.With(ctx, Lock(id), func() error {
		entry, err := t.Get(id)
		if entry == nil || t.InUse(entry) {
			return err
		}
		return do(entry)
	})
}

// InUse reports whether an interrupted removal or restore still needs the entry.
func (t Trash) InUse(entry *Entry) bool {
	records, _, err := t.Store.Worktrees().All()
	return err != nil || slices.ContainsFunc(records, func(r *store.Record) bool {
		return r.Removal != nil && r.Removal.TrashID == entry.ID() || r.Restoring != nil && r.Restoring.TrashID == entry.ID()
	})
}

// Delete removes an entry for good. The caller holds its lock.
func (t Trash) Delete(ctx context.Context, entry *Entry) error {
	if entry.holdsMount() {
		return fault.New(fault.Busy, "something is mounted in %s, and deleting that would delete its files too", entry.Dir).Try("unmount it; 'findmnt' shows where it is")
	}
	if entry.Phase != Deleting {
		entry.Phase = Deleting
		// On a full disk the phase cannot be written. Go on deleting, since that frees the space.
		if err := t.Put(entry); err != nil {
			if err := disk.RemoveTree(t.StateDir(entry.ID())); err != nil {
				return err
			}
		}
	}
	if err := errors.Join(store.Delete(entry.Root(), entry.Dir), disk.RemoveTree(t.StateDir(entry.ID()))); err != nil {
		return err
	}
	err := t.Store.With(context.WithoutCancel(ctx), store.RepositoryLock, func() error {
		pins := Pins(entry.Worktree.Removal)
		for i := range pins {
			pins[i].To = ""
		}
		return gitcmd.Shared(t.Repo).Shielded().UpdateRefs(ctx, pins...)
	})
	if err != nil {
		return err
	}
	return t.entries().Delete(entry.ID())
}

// holdsMount reports whether something is mounted inside the entry, as when a mount moved along with the
// tree. It can tell only on Linux.
func (e *Entry) holdsMount() bool {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	return bytes.Contains(table, []byte("/trash/"+e.ID()+"/"))
}

// Usage is the space that an entry takes.
func (t Trash) Usage(entry *Entry) int64 {
	if entry.Size != nil {
		return *entry.Size
	}
	return disk.Usage(entry.Dir) + disk.Usage(t.StateDir(entry.ID()))
}

// Upgrade fills in what an earlier release did not store.
func (e *Entry) Upgrade() { e.Worktree.Upgrade() }

// Pins returns the refs that keep alive the commits on which an entry depends.
func Pins(removal *store.Removal) (pins []gitcmd.RefUpdate) {
	name := "refs/agent-wt/trash/" + removal.TrashID
	if removal.Pin != "" {
		pins = append(pins, gitcmd.RefUpdate{Ref: name, To: removal.Pin})
	}
	for i, commit := range removal.TargetPins {
		pins = append(pins, gitcmd.RefUpdate{Ref: fmt.Sprintf("%s-%d", name, i+1), To: commit})
	}
	return pins
}
