package check

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// trial is one run of the check, on one commit. Its caller holds the check lock.
type trial struct {
	*workspace.Workspace
	Options
	commit string
	// name, branch and base tell hooks.check whose work it is.
	name, branch, base string
	log                string
}

// runOnSoundInstall runs the check again if a package manager's store was edited meanwhile, since the checkout links
// to those files. The second result stands: a store that is edited once more is most likely the tests' own doing.
func (t trial) runOnSoundInstall(ctx context.Context) error {
	result := t.run(ctx)
	if result != nil && !fault.Is(result, fault.HookFailed) {
		return result
	}
	isEdited, err := pool.StoreEditedDuringCheck(ctx, t.Workspace)
	if err != nil {
		return err
	}
	if !isEdited {
		return result
	}
	t.Note("an installed file was edited in the package manager's store during the check, so it runs again")
	return t.run(ctx)
}

// run sets the checkout up as a new worktree would be, runs hooks.check there, and cleans up as after a removal.
func (t trial) run(ctx context.Context) error {
	if err := endLastRun(ctx, t.Workspace); err != nil {
		return err
	}
	log, err := CreateLog(t.log)
	if err != nil {
		return err
	}
	defer log.Close()
	run := &store.CheckRun{
		ID: store.NewID(), ResourceID: store.NewResourceID(), Runner: proc.Self(), Session: proc.Session(),
		Path: pool.CheckPath(t.Workspace), CommonDir: t.Repo.CommonDir, Base: t.base,
	}
	if err := worktree.ReserveSlot(ctx, t.Workspace, run); err != nil {
		return err
	}
	stopShowing := show(t.log, t.Output)
	limited, cancel := withTimeout(ctx, t.Workspace)
	defer cancel()
	err = t.setUpAndCheck(limited, run, log)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fault.New(fault.HookFailed, "the check was still running after check.timeout, %s", time.Duration(t.Settings.Check.Timeout))
	}
	stopShowing()
	return errors.Join(err, endRun(context.WithoutCancel(ctx), t.Workspace, run))
}

func (t trial) setUpAndCheck(ctx context.Context, run *store.CheckRun, log *os.File) error {
	if err := pool.CheckoutForCheck(ctx, t.Workspace, run.Path, t.commit, t.Fresh, log); err != nil {
		return err
	}
	run.NeedsPreRemove = true
	if err := t.Store.SaveCheckRun(run); err != nil {
		return err
	}
	if err := hooks.Run(ctx, lifecycleHook(t.Workspace, run, "post-create", t.Settings.Hooks.PostCreate, log)); err != nil {
		return err
	}
	facts := factsOf(t.Workspace, run)
	facts.Name, facts.Branch = t.name, t.branch
	return hooks.Run(ctx, hooks.RunOptions{
		Hook: "check", Commands: t.Settings.Hooks.Check, Dir: run.Path, Facts: facts,
		Environ: append(provision.HelperEnviron(t.Workspace, run.Path), testMark(run), freshGoTests(run)), Stdout: log, Stderr: log,
	})
}

// freshGoTests keeps go test from repeating a cached pass, which ignores the files that a test's child processes read.
// GODEBUG is part of that cache's key and not of the build cache's, and Go ignores a setting that it does not know.
// -count=1 in GOFLAGS would hide the flags that the user has saved with go env -w.
func freshGoTests(run *store.CheckRun) string {
	return "GODEBUG=" + strings.TrimPrefix(os.Getenv("GODEBUG")+",agentwtcheck="+run.ID, ",")
}

func factsOf(w *workspace.Workspace, run *store.CheckRun) hooks.Facts {
	return hooks.Facts{
		Name: store.CheckName, Branch: store.CheckName, Path: run.Path, Base: run.Base,
		Main: w.RepoDir(), Slot: run.Slot, Port: run.Port, ID: run.ResourceID,
	}
}

// lifecycleHook describes a run of post-create or pre-remove. They get the check's own name and branch, so that
// they neither make nor delete anything of the worktree that is checked.
func lifecycleHook(w *workspace.Workspace, run *store.CheckRun, name string, commands []string, log *os.File) hooks.RunOptions {
	return hooks.RunOptions{
		Hook: name, Commands: commands, Dir: run.Path, Facts: factsOf(w, run),
		Environ: append(provision.HelperEnviron(w, run.Path), "AGENT_WT_CHECK=1", setupMark(run)), Stdout: log, Stderr: log,
	}
}

func withTimeout(ctx context.Context, w *workspace.Workspace) (context.Context, context.CancelFunc) {
	if w.Settings.Check.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(w.Settings.Check.Timeout))
}
