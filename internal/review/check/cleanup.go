package check

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// testMark is in the environment of the processes that hooks.check starts, and setupMark in that of the other hooks'.
func testMark(run *store.CheckRun) string  { return "AGENT_WT_CHECK_RUN=test-" + run.ID }
func setupMark(run *store.CheckRun) string { return "AGENT_WT_CHECK_RUN=setup-" + run.ID }

// Recover cleans up after a check that was killed.
func Recover(ctx context.Context, w *workspace.Workspace) error {
	if !w.Store.HasCheckRun() {
		return nil
	}
	return w.Store.IfFree(store.CheckLock, func() error { return endLastRun(ctx, w) })
}

// endLastRun cleans up after the last check, if that was killed. The caller holds the check lock.
func endLastRun(ctx context.Context, w *workspace.Workspace) error {
	run, err := w.Store.CheckRun()
	switch {
	case fault.Is(err, fault.Damaged):
		w.Warn("%v, so pre-remove cannot run for the last check", err)
		return w.Store.DeleteCheckRun()
	case run == nil:
		return err
	}
	path, isOurs := store.Relocate(run.Path, run.CommonDir, w.Repo.CommonDir)
	if !isOurs { // the repository was copied during the original's check
		return w.Store.DeleteCheckRun()
	}
	run.Path = path
	return endRun(ctx, w, run)
}

// endRun runs pre-remove, stops the check's processes, and frees its slot. The tests' processes end first, since
// they may hold what pre-remove deletes. The servers of post-create end last, since pre-remove may need them.
func endRun(ctx context.Context, w *workspace.Workspace, run *store.CheckRun) error {
	whyLeft := tearDown(ctx, w, run)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	proc.Stop(func() []proc.ID {
		return slices.Concat(proc.Marked(testMark(run)), proc.Marked(setupMark(run)), proc.Strays(run.Path, run.Runner, run.Session))
	})
	if whyLeft != "" {
		err := worktree.LeaveTeardown(w, &store.Teardown{
			ID: run.ResourceID, Name: store.CheckName, Path: run.Path, Slot: run.Slot, Port: run.Port, Why: whyLeft,
			At: store.Now(),
		})
		if err != nil {
			return err
		}
	}
	return w.Store.DeleteCheckRun()
}

// tearDown runs pre-remove. If something may be left, it returns the reason.
func tearDown(ctx context.Context, w *workspace.Workspace, run *store.CheckRun) (whyLeft string) {
	switch {
	case !run.NeedsPreRemove, !w.Settings.HasPreRemove():
		return ""
	case len(w.Settings.Hooks.PreRemove) == 0:
		return worktree.WhyUnapproved
	case !disk.IsDir(run.Path): // without the checkout's .env, the hook might drop another database
		return worktree.WhyDeleted
	}
	proc.Stop(func() []proc.ID { return proc.Marked(testMark(run)) })
	err := preRemove(ctx, w, run)
	if err == nil || ctx.Err() != nil {
		return ""
	}
	w.Warn("after the check, %v; its output is in %s", err, preRemoveLog(w))
	return worktree.WhyFailed
}

// preRemoveLog is apart from the check's log, so that a failure stays at the end of that log.
func preRemoveLog(w *workspace.Workspace) string { return w.Store.Path("checks", "+pre-remove.log") }

func preRemove(ctx context.Context, w *workspace.Workspace, run *store.CheckRun) error {
	log, err := CreateLog(preRemoveLog(w))
	if err != nil {
		return err
	}
	defer log.Close()
	limited, cancel := withTimeout(ctx, w)
	defer cancel()
	return hooks.Run(limited, lifecycleHook(w, run, "pre-remove", w.Settings.Hooks.PreRemove, log))
}
