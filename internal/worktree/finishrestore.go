package worktree

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// resumeRestore finishes a restore that was killed.
func resumeRestore(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	id := record.Restoring.TrashID
	return w.Store.With(ctx, trash.Lock(id), func() error {
		entry, err := w.Trash().Get(id)
		if entry == nil {
			return cmp.Or(err, trash.NotFound(id))
		}
		if disk.Exists(w.Trash().GitDir(id)) { // git gc may have run since
			if err := w.Trash().Unpack(ctx, entry); err != nil {
				return err
			}
		}
		return finishRestore(ctx, w, record, entry)
	})
}

// finishRestore moves everything back. Each step can be repeated.
func finishRestore(ctx context.Context, w *workspace.Workspace, record *store.Record, entry *trash.Entry) error {
	var gitDir string
	err := w.ChangeShared(ctx, func(g gitcmd.Git) (err error) {
		if err := restoreBranches(ctx, w, g, record, entry); err != nil {
			return err
		}
		gitDir, err = restoreGitDir(ctx, w, g, record, entry)
		return err
	})
	if err != nil {
		return err
	}
	if disk.Exists(entry.Tree()) {
		if err := checkPathFree(w, record.Path); err != nil {
			return err
		}
		if err := disk.WhileWritable(entry.Tree(), func() error { return gitdir.PointTo(entry.Tree(), gitDir) }); err != nil {
			return err
		}
		if err := disk.Move(entry.Tree(), record.Path); err != nil {
			return err
		}
	}
	if err := relatePointers(w, gitDir, record.Path); err != nil {
		return err
	}
	if err := repairGitDir(ctx, w, gitcmd.Checkout(record.Path, gitDir), record, entry); err != nil {
		return err
	}
	if err := unlockAfterMove(gitDir); err != nil {
		return err
	}
	if err := followMove(ctx, w, record, gitDir, entry.Worktree.Path); err != nil {
		return err
	}
	if record.Prepared != nil && (len(entry.Dropped)+len(entry.HandedOn) > 0 || trash.HasOverlay(gitDir)) {
		record.Prepared.Outdated = true
	}
	if err := takeBackResources(w, record, entry, gitDir); err != nil {
		return err
	}
	record.Phase = store.Ready
	record.Restoring = nil
	record.GitDirName = filepath.Base(gitDir)
	if from := entry.Worktree.Removal.From; from == store.SetupFailed || from == store.SettingUp {
		record.Phase = store.SetupFailed
	}
	// The entry is empty now. Marked first, it cannot be restored a second time.
	entry.Phase = trash.Deleting
	if err := errors.Join(w.Trash().Put(entry), w.Store.KeptBranches().Delete(record.Key())); err != nil {
		return err
	}
	if err := w.Save(record); err != nil {
		return err
	}
	return w.Trash().Delete(ctx, entry)
}
