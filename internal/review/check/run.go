// Package check runs the project's tests on a commit, in a checkout of our own, and remembers the result.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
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

func commandDigest(w *workspace.Workspace) string {
	return disk.TextDigest(fmt.Sprintf("%q %q", w.Settings.Hooks.Check, w.Settings.Hooks.Prepare))
}

// logFile returns the path of the output of a worktree's last check.
func logFile(w *workspace.Workspace, wt workspace.Worktree) string {
	return w.Store.Path("checks", wt.Key()+".log")
}

// Commit runs the check on a commit with a worktree's work, unless the same tree has passed before.
// The output goes to the log and to also, which may be nil. A check that fails is a fault.HookFailed.
func Commit(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, commit string, also io.Writer) error {
	tree, err := w.Git().ResolveObject(ctx, commit+"^{tree}")
	if err != nil {
		return err
	}
	pass := w.Store.Path("passes", disk.TextDigest(tree+commandDigest(w)))
	if w.Store.Held(store.CheckLock) && !disk.Exists(pass) {
		w.Note("waiting for another check to finish")
	}
	if !disk.Exists(pass) {
		unlock, err := w.Store.Lock(ctx, store.CheckLock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	if disk.Exists(pass) {
		return nil
	}
	if err := run(ctx, w, wt, commit, also); err != nil {
		return err
	}
	return disk.Touch(pass)
}

func run(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, commit string, also io.Writer) error {
	if err := disk.Touch(logFile(w, wt)); err != nil {
		return err
	}
	log, err := os.Create(logFile(w, wt))
	if err != nil {
		return err
	}
	defer log.Close()
	var output io.Writer = log
	if also != nil {
		w.Note("checking %s", wt.Name)
		output = io.MultiWriter(log, also)
	}
	top, err := pool.CheckoutForCheck(ctx, w, commit, output)
	if err == nil {
		facts := hooks.Facts{
			Name: wt.Name, Path: top, Branch: wt.Branch, Base: wt.BaseRef,
			Main: w.RepoDir(), Port: worktree.PortOfSlot(w, 0),
		}
		err = hooks.Run(ctx, hooks.RunOptions{
			Hook: "check", Commands: w.Settings.Hooks.Check, Dir: top, Facts: facts, Stdout: output, Stderr: output,
		})
	}
	if fault.Is(err, fault.HookFailed) {
		return fault.New(fault.HookFailed, "%s, merged with its target: %w", wt.Name, err).Try("its output is in %s", log.Name())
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
