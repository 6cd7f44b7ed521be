package edit

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// oldSync is the journal of a sync as release 3ec4cdd wrote it: one for the whole repository, with its next index beside it.
type oldSync struct {
	store.Format
	Step
	Name      string `json:"name"`
	Top       string `json:"top"`
	GitDir    string `json:"gitDir"`
	FilesDone bool   `json:"filesDone"`
}

const oldSyncKey = "sync"

func oldSyncs(s store.Store) store.Table[oldSync, *oldSync] { return store.Open[oldSync](s, "") }

func oldSyncIndex(s store.Store) string { return s.Path("sync.index") }

// migrateOldSync turns such a journal into one of today. The caller holds the sync lock.
func migrateOldSync(ctx context.Context, loc *workspace.Location) error {
	s := loc.Store
	old, err := oldSyncs(s).Get(oldSyncKey)
	if old == nil {
		return err
	}
	j := &journal{Command: Sync, Name: old.Name, WorktreeID: gitdir.Line(old.GitDir, store.MarkFile), Top: old.Top, GitDir: old.GitDir}
	head, _ := loc.HeadIn(ctx, old.GitDir)
	// That release moved the branch last, so on any other commit the sync is over.
	if j.isForAnotherTree() || head.Commit != old.From.Head {
		return deleteOldSync(s)
	}
	gitdir.RemoveStaleLocks(old.GitDir, disk.ModTime(oldSyncs(s).File(oldSyncKey)), true)
	j.Advance = &advancing{Step: old.Step, Branch: head.Branch, FilesDone: old.FilesDone}
	if old.FilesDone {
		if err := gitdir.DropNextIndex(old.GitDir); err != nil {
			return err
		}
		if err := disk.Copy(ctx, oldSyncIndex(s), gitdir.NextIndex(old.GitDir)); err != nil {
			return err
		}
	}
	if err := j.save(s); err != nil {
		return err
	}
	return deleteOldSync(s)
}

func deleteOldSync(s store.Store) error {
	if err := oldSyncs(s).Delete(oldSyncKey); err != nil {
		return err
	}
	return disk.Remove(oldSyncIndex(s))
}
