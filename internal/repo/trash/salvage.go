package trash

import (
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// savedRecord is the key under which an entry keeps the record that began its removal. That file is never written
// again, so a power cut that empties the entry's own record leaves it whole.
const savedRecord = "worktree"

func (t Trash) savedRecords(id string) store.Table[store.Record, *store.Record] {
	return store.Open[store.Record](t.Store, filepath.Join("trash", id))
}

// Admit writes the entry of a worktree whose tree has been moved to the trash. It can be repeated.
func (t Trash) Admit(record *store.Record) error {
	// The entry works without this second name, which not every filesystem can give.
	_ = os.Link(t.Store.Worktrees().File(record.Key()), t.savedRecords(record.Removal.TrashID).File(savedRecord))
	return t.Put(&Entry{Phase: Whole, Worktree: *record})
}

// salvage works out an entry whose record is corrupt, from the saved record and from where its files are.
// It returns nil when those do not make an entry that can be restored.
func (t Trash) salvage(id string) *Entry {
	record, _ := t.savedRecords(id).Get(savedRecord)
	if record == nil {
		return nil
	}
	entry := &Entry{Worktree: *record}
	if !t.locate(entry) || entry.ID() != id || !entry.Reachable() {
		return nil
	}
	entry.Snapshot = checkout.Load(t.GitDir(id))
	wasSplit := disk.Exists(t.plans(entry).File("plan"))
	switch hasTree := disk.Exists(entry.Tree()); {
	case hasTree && wasSplit:
		entry.Phase = Splitting
		return entry
	case hasTree:
		entry.Phase = Whole
	case wasSplit && entry.Snapshot != nil:
		entry.Phase = Residue
	default:
		return nil
	}
	if planned, _ := t.plans(entry).Get("plan"); planned != nil && planned.Install != nil && entry.Phase == Residue {
		entry.Installed = planned.Install.Roots
	}
	for _, dir := range record.Removal.Disposable {
		if !disk.Exists(filepath.Join(entry.Files(), dir)) && !overlaps(entry.Installed, dir) {
			entry.Dropped = append(entry.Dropped, dir)
		}
	}
	return entry
}
