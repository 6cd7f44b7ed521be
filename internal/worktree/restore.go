package worktree

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Restore undoes a removal, under another name if as is set. holder may be nil.
// When only setup failed, it returns the worktree along with the error.
func Restore(ctx context.Context, w *workspace.Workspace, argument, as string, holder *store.Holder) (*Added, error) {
	if !workspace.IsPath(argument) {
		if _, err := slug.Parse(argument); err != nil {
			return nil, err
		}
	}
	argument = w.Absolute(argument)
	if begun := begunRestore(w, argument, as); begun != nil {
		err := withLocked(ctx, w.Location, begun, func(wt workspace.Worktree) error { // taking its lock finishes it
			if holder == nil {
				return nil
			}
			return hold(w.Location, wt, []store.Holder{*holder})
		})
		if err != nil {
			return nil, err
		}
		return restored(ctx, w, begun.Name, false)
	}
	if err := awaitRemoval(ctx, w, argument); err != nil {
		return nil, err
	}
	recoverErr := Recover(ctx, w)
	entry, err := w.Trash().Find(argument)
	if entry == nil {
		wt, findErr := w.Find(ctx, cmp.Or(as, argument))
		if findErr == nil && (AwaitsInstall(wt) || AwaitsPostCreate(w, wt.Record)) {
			return restored(ctx, w, wt.Name, true)
		}
		return nil, cmp.Or(err, recoverErr, trash.NotFound(argument))
	}
	name, err := slug.Parse(cmp.Or(as, entry.Worktree.Name))
	if err != nil {
		return nil, err
	}
	if err := restoreLocked(ctx, w, entry.ID(), name, holder); err != nil {
		return nil, err
	}
	return restored(ctx, w, name, false)
}

// begunRestore returns the record of this very restore, if it was interrupted or is under way.
func begunRestore(w *workspace.Workspace, argument, as string) *store.Record {
	records, _, _ := w.Store.Worktrees().All()
	for _, record := range records {
		if record.Restoring == nil {
			continue
		}
		entry, _ := w.Trash().Get(record.Restoring.TrashID)
		if entry != nil && entry.Matches(argument) && record.Key() == slug.Flatten(cmp.Or(as, entry.Worktree.Name)) {
			return record
		}
	}
	return nil
}

// awaitRemoval waits for a removal that has begun, or finishes it: its entry is the one that is meant.
func awaitRemoval(ctx context.Context, w *workspace.Workspace, argument string) error {
	records, _, _ := w.Store.Worktrees().All()
	for _, record := range records {
		if record.Removal != nil && (&trash.Entry{Worktree: *record}).Matches(argument) {
			_, unlock, err := lockName(ctx, w.Location, record.Name)
			if err != nil {
				return err
			}
			unlock()
		}
	}
	return nil
}

// restored installs and sets up what a restored worktree lacks, and describes it.
// isLate says that an earlier command restored it.
func restored(ctx context.Context, w *workspace.Workspace, name string, isLate bool) (*Added, error) {
	wt, err := w.Find(ctx, name)
	if err == nil {
		err = wt.Usable()
	}
	if err != nil {
		return nil, err
	}
	added := &Added{Source: FromTrash, Worktree: wt}
	installErr := installAfterRestore(ctx, w, wt, isLate)
	if installErr != nil {
		w.Warn("%v", installErr)
	}
	if AwaitsPostCreate(w, wt.Record) {
		if installErr != nil {
			w.Warn("post-create has yet to run again; 'git agent-wt add %s' runs it", wt.Name)
		} else {
			err = setUpAgain(ctx, w, added)
		}
	}
	wt = added.Worktree
	if wt.Setup == store.SetupDone && !AwaitsPostCreate(w, wt.Record) {
		w.RequestPostStart(wt.Record)
	}
	added.Info, added.Setup, added.Warnings = QuickInfo(ctx, w.Location, wt), wt.Setup, w.Warnings()
	return added, err
}

func restoreLocked(ctx context.Context, w *workspace.Workspace, id, name string, holder *store.Holder) error {
	existing, unlock, err := lockName(ctx, w.Location, name)
	if err != nil {
		return err
	}
	defer unlock()
	if existing != nil {
		return fault.New(fault.Exists, "the name %s has been taken since", name).Try("restore it under another with --as NEW")
	}
	return w.Store.With(ctx, trash.Lock(id), func() error {
		entry, err := w.Trash().Get(id)
		if entry == nil || entry.Phase == trash.Deleting || !disk.Exists(w.Trash().StateDir(id)) {
			return cmp.Or(err, trash.NotFound(id))
		}
		if !entry.Reachable() {
			return fault.New(fault.Damaged, "the files of %s are not at %s", entry.Worktree.Name, entry.Dir).Try("restore it where that directory can be seen")
		}
		if w.Trash().InUse(entry) {
			return fault.New(fault.Busy, "another command is still at work on the trash entry %s", id).Try("run the command again")
		}
		record := recordToRestore(w, entry, name, holder)
		if err := checkPathFree(w, record.Path); err != nil {
			return fault.From(err).Try("restore it under another name with --as NEW")
		}
		if err := pool.MakeWhole(ctx, w, entry); err != nil {
			return err
		}
		if err := w.Trash().Unpack(ctx, entry); err != nil {
			return err
		}
		if err := dropMissingHistory(ctx, w, record, entry); err != nil {
			return err
		}
		if err := beginRestore(ctx, w, record, entry); err != nil {
			return err
		}
		warnOfGaps(w, entry)
		// Only a hook can have written the port into a file.
		if before := entry.Worktree.Port; record.Port != before && len(w.Settings.Hooks.PostCreate) > 0 {
			w.Note("its ports now begin at %d, since %d is another worktree's; update any file in which you have named it",
				record.Port, before)
		}
		return finishRestore(context.WithoutCancel(ctx), w, record, entry)
	})
}

// recordToRestore returns the record that the entry's worktree will have.
func recordToRestore(w *workspace.Workspace, entry *trash.Entry, name string, holder *store.Holder) *store.Record {
	record := entry.Worktree
	record.LeaveResourcesToOriginal(w.Repo.CommonDir)
	parent := filepath.Dir(record.Path)
	if moved := record.CommonDir != w.Repo.CommonDir; moved || !disk.IsDir(parent) {
		parent = entry.Root()
	}
	leaf := filepath.Base(record.Path)
	if name != record.Name {
		leaf = slug.Flatten(name)
		record.Ephemeral = w.Settings.GC.Ephemeral()(name)
	}
	record.Name = name
	record.Path = filepath.Join(parent, leaf)
	record.CommonDir = w.Repo.CommonDir
	record.RootID = store.RootID(parent)
	record.Phase = store.Creating
	record.Removal = nil
	record.Holders = nil
	record.NewBranch = false
	if holder != nil {
		record.Holders = []store.Holder{*holder}
	}
	return &record
}

// beginRestore picks the branches and writes the record. From then on the restore only goes forward.
func beginRestore(ctx context.Context, w *workspace.Workspace, record *store.Record, entry *trash.Entry) error {
	return w.ChangeShared(ctx, func(gitcmd.Git) error {
		record.Restoring = &store.Restoring{TrashID: entry.ID()}
		for _, saved := range entry.Worktree.Removal.Branches {
			name, created, err := branchToRestore(ctx, w, saved, record, entry)
			if err != nil {
				return err
			}
			record.Restoring.Branches = append(record.Restoring.Branches, name)
			if saved.Name == entry.Worktree.Branch {
				record.Branch, record.OwnsBranch = name, record.OwnsBranch || created && name != saved.Name
			}
		}
		if err := assignSlot(w, record); err != nil {
			return err
		}
		planResources(w, record, entry)
		return w.Save(record)
	})
}

// branchToRestore picks the name under which a saved branch comes back. It never takes a branch that has moved, or
// that another worktree has.
func branchToRestore(ctx context.Context, w *workspace.Workspace, saved store.SavedBranch, record *store.Record, entry *trash.Entry) (name string, created bool, err error) {
	own := saved.Name == entry.Worktree.Branch
	candidates := []string{saved.Name}
	if renamed := w.Settings.BranchFor(record.Name); own && record.Name != entry.Worktree.Name {
		candidates = append(candidates, renamed)
		if saved.Name == w.Settings.BranchFor(entry.Worktree.Name) {
			slices.Reverse(candidates)
		}
	}
	records, _, err := w.Store.Worktrees().All()
	if err != nil {
		return "", false, err
	}
	for _, name := range candidates {
		tip, err := w.Git().ResolveObject(ctx, "refs/heads/"+name)
		top, _, checkErr := branch.CheckoutOf(ctx, w, name)
		clash, clashErr := branch.Clash(ctx, w, name)
		if err := errors.Join(err, checkErr, clashErr); err != nil {
			return "", false, err
		}
		claimed := own && slices.ContainsFunc(records, func(other *store.Record) bool { return other.Branch == name })
		if top == "" && clash == "" && !claimed && (tip == "" || tip == saved.Tip && name == saved.Name) {
			return name, tip == "", nil
		}
	}
	name, err = branch.FreeName(ctx, w, saved.Name)
	w.Warn("the branch name %s has been used since, and stays as it is; its old state is back as %s", saved.Name, name)
	return name, true, err
}

func warnOfGaps(w *workspace.Workspace, entry *trash.Entry) {
	if len(entry.Dropped) > 0 {
		w.Warn("gone, to keep the trash under trash.max-size: %s", phrase.Few(entry.Dropped))
	}
	if trash.HasOverlay(w.Trash().GitDir(entry.ID())) {
		w.Warn("the trash no longer has its installed files, so prepare makes them again")
	}
	if len(entry.HandedOn) > 0 {
		w.Warn("not restored, because pool.keep gave it to the next worktree: %s", phrase.Few(entry.HandedOn))
	}
	if entry.LostCommit != "" {
		w.Warn("the repository no longer has the history of %.12s, so its commits and index cannot come back; its files are back as uncommitted changes", entry.LostCommit)
	}
	if entry.LostFiles {
		w.Warn("files that it had not changed are missing where the repository no longer has them; 'git status' shows them as deleted")
	}
	if entry.Worktree.Removal.NoFiles {
		w.Warn("its directory had been deleted before the removal, so only what was committed or staged is back")
	}
}
