package check

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// UntriedBase returns the commit at which new worktrees start, if the check can run on it and has not passed yet.
// Otherwise it returns "".
func UntriedBase(ctx context.Context, w *workspace.Workspace) (string, error) {
	if len(w.Settings.Hooks.Check) == 0 || w.Settings.Unapproved {
		return "", nil
	}
	commit, err := branch.TrustedBase(ctx, w)
	if commit == "" || err != nil {
		return "", err
	}
	memo, err := memoOf(ctx, w, commit)
	if err != nil || memo.hasPassed() {
		return "", err
	}
	return commit, nil
}

// Base checks a commit from UntriedBase by itself, which shows whether the settings work before any worktree exists.
func Base(ctx context.Context, w *workspace.Workspace, commit string, output io.Writer) error {
	memo, err := memoOf(ctx, w, commit)
	if err != nil {
		return err
	}
	base := trial{
		Workspace: w, Options: Options{Output: output}, commit: commit,
		name: store.CheckName, branch: store.CheckName, base: commit, log: memo.targetLog(),
	}
	return w.Store.With(ctx, store.CheckLock, func() error { return base.runAndRemember(ctx, memo) })
}
