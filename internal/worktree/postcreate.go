package worktree

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/adapted"
)

// AwaitsPostCreate reports whether the hook has to run again before the worktree has resources of its own.
func AwaitsPostCreate(w *workspace.Workspace, record *store.Record) bool {
	return record.Resources.NeedRemaking() && w.Settings.HasPostCreate()
}

// runPostCreate runs the hook, and keeps the edits to the files that it writes. The caller holds the name's lock,
// and saves the record.
func runPostCreate(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	if len(w.Settings.Hooks.PostCreate) == 0 {
		return nil
	}
	tree := adapted.Tree{Record: wt.Record, GitDir: wt.GitDir, Main: w.Main, IsRepeat: wt.Resources.State != ""}
	// From here on something may exist. If the hook is killed, that must be known.
	wt.Resources.Due = wt.Resources.NeedRemaking()
	wt.Resources.State = store.Made
	if err := w.Save(wt.Record); err != nil {
		return err
	}
	if err := w.Store.Teardowns().Delete(wt.Resources.ID); err != nil {
		return err
	}
	hook := func() error { return w.RunHook(ctx, "post-create", w.Settings.Hooks.PostCreate, wt.Record) }
	if wt.Kind != store.KindGit {
		return hook()
	}
	if tree.IsRepeat {
		if err := listOwnFiles(ctx, w, wt, &tree); err != nil {
			return err
		}
	}
	run, err := adapted.Begin(ctx, tree)
	if err != nil {
		return err
	}
	hookErr := hook()
	aside, err := run.End(ctx, hookErr == nil)
	for _, path := range aside {
		w.Warn("post-create has changed a file that may have had edits; its earlier version is %s",
			filepath.Join(wt.Path, path))
	}
	if err != nil {
		return errors.Join(hookErr, err)
	}
	return hookErr
}

// listOwnFiles fills in the tree's modified, untracked and ignored files.
func listOwnFiles(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, tree *adapted.Tree) error {
	c, err := capture.Open(ctx, w.Location, wt)
	if err != nil {
		return err
	}
	changes, err := c.Uncommitted(ctx)
	if err != nil {
		return err
	}
	tree.Modified, tree.Untracked = changes.Modified, changes.NewFiles()
	tree.Ignored, err = wt.Git().ReadOnly().Ignored(ctx)
	return err
}

// planResources decides whether post-create has to run in a worktree that is being restored, and has its slot.
func planResources(w *workspace.Workspace, record *store.Record, entry *trash.Entry) {
	resources, old := &record.Resources, entry.Worktree
	if resources.State == "" {
		return
	}
	if !w.Settings.HasPostCreate() {
		*resources = store.Resources{ID: resources.ID, State: store.Made}
		return
	}
	// Without a report, either the user has torn it down, or an earlier release ran pre-remove.
	if resources.MayExist() && w.Settings.HasPreRemove() && !disk.Exists(w.Store.Teardowns().File(resources.ID)) {
		resources.State = store.TornDown
	}
	if record.Slot != old.Slot || record.Port != old.Port || record.Name != old.Name {
		resources.Borrowed = true
	}
	if resources.State == store.TearingDown || old.Removal.NoFiles {
		resources.Due = true
	}
	if old.Removal.NoFiles && record.Prepared != nil {
		record.Prepared.Outdated = true
	}
}

// takeBackResources deletes the teardown report of a restored worktree. Its next removal will run pre-remove.
func takeBackResources(w *workspace.Workspace, record *store.Record, entry *trash.Entry, gitDir string) error {
	err := w.Store.Teardowns().Delete(record.Resources.ID)
	if entry.Worktree.Removal.NoFiles {
		err = errors.Join(err, adapted.Forget(gitDir))
	}
	return err
}

// setUpAgain runs setup in a restored worktree whose resources have to be made again.
func setUpAgain(ctx context.Context, w *workspace.Workspace, added *Added) error {
	return withLocked(ctx, w.Location, added.Worktree.Record, func(wt workspace.Worktree) error {
		added.Worktree = wt
		if !AwaitsPostCreate(w, wt.Record) { // another command has just done it
			return nil
		}
		if err := branch.CheckWorktreeTrusted(ctx, w.Location, wt); err != nil {
			w.Warn("post-create did not run again: %v", err)
			return nil
		}
		return runSetup(ctx, w, added)
	})
}

// announceRerun says why post-create runs in a worktree that has been set up before.
func announceRerun(w *workspace.Workspace, record *store.Record) {
	switch {
	case len(w.Settings.Hooks.PostCreate) == 0 || !record.Resources.NeedRemaking():
	case record.Resources.State == store.Made:
		w.Note("post-create runs again for %s, so that its files name its own ID and ports", record.Name)
	default:
		NoteRemade(w, record.Name)
	}
}

// NoteRemade says that post-create cannot bring back the data of a database that was dropped.
func NoteRemade(w *workspace.Workspace, name string) {
	w.Note("post-create runs again for %s; what was torn down, such as a database, comes back empty", name)
}
