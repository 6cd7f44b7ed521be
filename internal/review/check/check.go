// Package check runs the project's tests on a commit, in a checkout of our own, and remembers the result.
//
// A result is what a fresh clone of the commit would give, once set up. Only safe build caches pass from one check
// to the next, and no process does.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/slug"
)

// NeedHook returns an error unless hooks.check is set and approved.
func NeedHook(w *workspace.Workspace) error {
	switch {
	case len(w.Settings.Hooks.Check) > 0:
		return nil
	case len(w.Settings.Withheld.Check) > 0:
		return workspace.NotApproved("check")
	}
	return fault.New(fault.BadConfig, "there is no hooks.check").Try(`set it to your test command in %s, as in check = "make test" under [hooks]`, config.CommittedFile)
}

// Subject is a commit to check: a worktree's work on top of its target.
type Subject struct {
	Worktree workspace.Worktree
	Commit   string
	// Target names the branch, and TargetTip is its commit. The tip is empty if there is no such branch.
	Target, TargetTip string
}

// Options say how to check.
type Options struct {
	// Fresh ignores the remembered results, the build caches and the earlier installs.
	Fresh bool
	// Output gets the hooks' output, besides the log. It may be nil.
	Output io.Writer
}

// LogFile is where the output of a worktree's latest check goes.
func LogFile(w *workspace.Workspace, wt workspace.Worktree) string {
	return w.Store.Path("checks", wt.Key()+".log")
}

// Commit checks a commit, unless its tree has passed before under the same conditions.
// If the check fails, the error is a fault.HookFailed that holds a *Failure.
func Commit(ctx context.Context, w *workspace.Workspace, subject Subject, options Options) error {
	// Without post-create, the tests might run against the user's own database.
	if len(w.Settings.Hooks.PostCreate) == 0 && len(w.Settings.Withheld.PostCreate) > 0 {
		return workspace.NotApproved("post-create")
	}
	wt := subject.Worktree
	work := trial{
		Workspace: w, Options: options, commit: subject.Commit,
		name: wt.Name, branch: wt.Branch, base: wt.BaseRef, log: LogFile(w, wt),
	}
	memo, err := memoOf(ctx, w, subject.Commit)
	if err != nil {
		return err
	}
	if memo.hasPassed() && !options.Fresh {
		return work.skip()
	}
	if w.Store.Held(store.CheckLock) {
		w.Note("waiting for another check to finish")
	}
	return w.Store.With(ctx, store.CheckLock, func() error {
		if memo.hasPassed() && !options.Fresh {
			return work.skip()
		}
		if options.Output != nil {
			w.Note("checking %s", wt.Name)
		}
		err := work.runAndRemember(ctx, memo)
		if !fault.Is(err, fault.HookFailed) {
			return err
		}
		failure := &Failure{Name: wt.Name, Target: subject.Target, LogPath: work.log, cause: err}
		failure.TargetLogPath, err = work.tryTarget(ctx, subject)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			w.Warn("%s could not be checked by itself: %v", subject.Target, err)
		}
		return failure.fault()
	})
}

// skip ends a check whose pass is remembered. It replaces the log of an earlier failure, which would mislead.
func (t trial) skip() error {
	if last, _ := results(t.Workspace).Get(slug.Flatten(t.name)); !disk.Exists(t.log) || last != nil && last.Passed {
		return nil
	}
	return os.WriteFile(t.log, fmt.Appendf(nil, "The files of %s have passed before, so the check did not run again.\n", t.commit), 0o666)
}

// tryTarget finds out, after the work has failed, whether its target fails without it.
// It returns the log of the target's failure, or "" if the target passes.
func (t trial) tryTarget(ctx context.Context, subject Subject) (string, error) {
	if subject.TargetTip == "" {
		return "", nil
	}
	memo, err := memoOf(ctx, t.Workspace, subject.TargetTip)
	if err != nil {
		return "", err
	}
	tree, err := t.Git().ResolveObject(ctx, t.commit+"^{tree}")
	switch {
	case err != nil:
		return "", err
	case tree == memo.tree:
		return t.log, nil
	case memo.hasPassed() && !t.Fresh:
		return "", nil
	case memo.hasJustFailed() && !t.Fresh:
		return memo.targetLog(), nil
	}
	if t.Output != nil {
		t.Note("checking whether %s fails by itself", subject.Target)
	}
	target := trial{
		Workspace: t.Workspace, Options: Options{Fresh: t.Fresh}, commit: subject.TargetTip,
		name: store.CheckName, branch: subject.Target, base: t.base, log: memo.targetLog(),
	}
	if err := target.runAndRemember(ctx, memo); !fault.Is(err, fault.HookFailed) {
		return "", err
	}
	return target.log, memo.noteTargetFailure()
}

// runAndRemember runs the check, and stores a pass. A failure deletes an earlier pass, since merge must not land what
// was last seen to fail.
func (t trial) runAndRemember(ctx context.Context, memo memo) error {
	err := t.runOnSoundInstall(ctx)
	switch {
	case err == nil:
		return memo.notePass(ctx)
	case fault.Is(err, fault.HookFailed):
		return errors.Join(err, memo.forgetPass())
	}
	return err
}

// Expire deletes the results and the checkout that have not been used for trash.keep.
func Expire(w *workspace.Workspace) error {
	keep := time.Duration(w.Settings.Trash.Keep)
	err := pool.DropCheckCheckout(w, keep)
	for _, dir := range []string{"passes", "checks"} {
		entries, _ := os.ReadDir(w.Store.Path(dir))
		for _, entry := range entries {
			if file := w.Store.Path(dir, entry.Name()); time.Since(disk.ModTime(file)) > keep {
				err = errors.Join(err, disk.Remove(file))
			}
		}
	}
	return err
}
