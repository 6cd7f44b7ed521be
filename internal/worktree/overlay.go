package worktree

import (
	"context"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// AwaitsInstall reports whether a restore has yet to put the occupant's changes on top of a new install.
func AwaitsInstall(wt workspace.Worktree) bool { return trash.HasOverlay(wt.GitDir) }

// ResumeInstall finishes a restore that ended before prepare had run.
func ResumeInstall(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	return installAfterRestore(ctx, w, wt, true)
}

// installAfterRestore runs prepare if a restored worktree needs it, and then puts back the changes that its
// occupant had made to an install that is gone. isLate says that someone may have worked there since the restore.
func installAfterRestore(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, isLate bool) error {
	var err error
	if wt.Prepared != nil && wt.Prepared.Outdated {
		err = Prepare(ctx, w, wt.Record)
	}
	if !AwaitsInstall(wt) {
		return err
	}
	waiting := filepath.Join(wt.Path, trash.WaitingDir)
	if err == nil && NeedsPrepare(w, wt.Record) {
		err = fault.New(fault.HookFailed, "prepare has not run")
	}
	if err != nil {
		return fault.New(fault.HookFailed, "%v; changes to installed files wait in %s until 'git agent-wt restore %s' has run prepare", err, waiting, wt.Name)
	}
	err = withLocked(ctx, w.Location, wt.Record, func(wt workspace.Worktree) error { return trash.LayOverlay(wt.Path, wt.GitDir, isLate) })
	if err != nil {
		return err
	}
	if disk.Exists(waiting) {
		w.Warn("the new install has no place for the changed files in %s", waiting)
	}
	if replaced := filepath.Join(wt.Path, trash.ReplacedDir); disk.Exists(replaced) {
		w.Warn("the installed files that the restored ones have replaced are in %s", replaced)
	}
	return nil
}
