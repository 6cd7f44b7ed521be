package worktree

import (
	"context"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// disableHooks turns off the git hooks that a pull request brings in a relative
// hooks path. Even git status could run one.
func disableHooks(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	if dir := hooks.InTree(w.GitConfig); dir == "" || !disk.Exists(filepath.Join(wt.Path, dir)) {
		return nil
	}
	if err := w.EnableWorktreeConfig(ctx); err != nil {
		return err
	}
	return wt.Git().WorktreeConfig().Set(ctx, "core.hooksPath", os.DevNull)
}

// trustCode marks a pull request's code as trusted and turns its git hooks back on, when add --setup resumes it.
func trustCode(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	wt.Untrusted = false
	if gitdir.HasCryptKeys(w.Repo.CommonDir) && !gitdir.HasCryptKeys(wt.GitDir) {
		w.Warn("git-crypt's files stay encrypted; to read them, remove %s and add it again with --setup", wt.Name)
	}
	own := gitdir.WorktreeConfigFile(wt.GitDir)
	if !disk.Exists(own) {
		return nil
	}
	return w.Git().ConfigAt(own).Unset(ctx, "core.hooksPath", os.DevNull)
}
