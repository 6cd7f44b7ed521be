package worktree

import (
	"context"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/adapted"
)

// mayUseOthersResources reports whether the worktree's files may name the database of another worktree.
// pre-remove would then drop that database.
func mayUseOthersResources(w *workspace.Workspace, wt workspace.Worktree) bool {
	return wt.Resources.Borrowed && w.Settings.HasPostCreate() || adapted.IsInterrupted(wt.GitDir)
}

// runPreRemove runs the hook, and records before and after it how far the teardown has got.
func runPreRemove(ctx context.Context, w *workspace.Workspace, record *store.Record, hook []string) error {
	if len(hook) == 0 || !record.Resources.MayExist() {
		return w.RunHook(ctx, "pre-remove", hook, record)
	}
	if err := saveResourceState(w, record, store.TearingDown); err != nil {
		return err
	}
	if err := w.RunHook(ctx, "pre-remove", hook, record); err != nil {
		return err
	}
	return saveResourceState(w, record, store.TornDown)
}

// saveResourceState keeps the time of the record, which counts as the worktree's last activity.
func saveResourceState(w *workspace.Workspace, record *store.Record, state store.ResourceState) error {
	file := w.Store.Worktrees().File(record.Key())
	active := disk.ModTime(file)
	record.Resources.State = state
	if err := w.Save(record); err != nil {
		return err
	}
	return os.Chtimes(file, time.Time{}, active)
}
