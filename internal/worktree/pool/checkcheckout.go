package pool

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// checkState describes the checkout for hooks.check.
// It is deleted while the tracked files change, so that the checkout is made afresh after a kill.
type checkState struct {
	store.Format
	Path   string           `json:"path"`
	Commit string           `json:"commit"`
	Setup  string           `json:"setup"`
	Recipe *checkout.Recipe `json:"recipe"`
	// Installed is what the installed files were made from. It is nil if they cannot be used again.
	Installed *installation `json:"installed,omitempty"`
}

const checkKey = "check"

func checkStates(w *workspace.Workspace) store.Table[checkState, *checkState] {
	return store.Open[checkState](w.Store, "")
}

// CheckoutForCheck makes the checkout at top equal to a fresh clone of a commit, set up and prepared.
// Of what earlier checks wrote, only safe build caches stay, and with fresh not even those.
// top comes from CheckPath, and the caller holds the check lock.
func CheckoutForCheck(
	ctx context.Context, w *workspace.Workspace, top, commit string, fresh bool, output io.Writer,
) error {
	t := checkCheckout(w, top)
	state, _ := checkStates(w).Get(checkKey) // without a state, the checkout is made afresh
	if err := checkStates(w).Delete(checkKey); err != nil {
		return err
	}
	var left checkRemains
	err := errCannotFollow
	if state != nil && !fresh {
		left, err = t.follow(ctx, state, commit)
	}
	if err != nil {
		if err := t.makeForCheck(ctx, state, commit); err != nil {
			return err
		}
		state = &checkState{}
	}
	wanted := Of(w).needAt(ctx, commit, w.Recipe(nil))
	c := checkInstall{Temporary: t, pool: Of(w), wanted: wanted, left: &left, output: output}
	// Cargo compares times, so it would not notice a generated source that a template brings back with an older one.
	c.inPlace = fresh || t.hasCargoTarget(left.caches)
	if c.caches, err = t.stash(left.caches); err != nil {
		return err
	}
	made := state.Installed
	var installErr error
	if c.reuse(ctx, made) != nil { // whatever the reason, a new install replaces the old one
		made, installErr = c.fromEmpty(ctx)
	}
	if err := c.caches.putBack(); err != nil {
		return errors.Join(installErr, err)
	}
	if installErr == nil {
		installErr = RefuseStoreEdits(w, top)
	}
	if installErr != nil { // the next check installs again
		made = nil
	}
	saveErr := t.saveCheckState(context.WithoutCancel(ctx), commit, made)
	return cmp.Or(installErr, saveErr)
}

// savedIndex is a hard link to the index as we wrote it. The next check starts from this one, because a test may
// have run git and marked an edited file as unchanged.
func (t Temporary) savedIndex() string { return filepath.Join(t.GitDir, "agent-wt-check.index") }

func (t Temporary) saveCheckState(ctx context.Context, commit string, made *installation) error {
	// An installer may link a source, which changes its times. Git would then write that file again for the next check.
	if len(t.w.Settings.Hooks.Prepare) > 0 {
		if err := t.Writer(t.w.GitConfig).RefreshIndex(ctx); err != nil {
			return err
		}
	}
	if err := disk.Remove(t.savedIndex()); err != nil {
		return err
	}
	_ = os.Link(gitdir.Index(t.GitDir), t.savedIndex()) // without it, the next checkout is made afresh
	return checkStates(t.w).Put(checkKey, &checkState{
		Path: t.WorkTree, Commit: commit, Installed: made,
		Setup: provision.SetupDigest(t.w), Recipe: t.w.Recipe(nil),
	})
}

// checkSubmodules fails if setup left a submodule empty although the main checkout has it.
// A check might pass without that submodule's files.
func (t Temporary) checkSubmodules(ctx context.Context, commit string) error {
	if !t.w.Settings.Setup.Submodules || t.w.Main == "" || !t.hasSubmodules() {
		return nil
	}
	submodules, err := t.submodules(ctx, commit)
	for _, path := range submodules {
		inMain := filepath.Join(t.w.Main, path)
		if disk.Exists(filepath.Join(inMain, ".git")) && !disk.Exists(filepath.Join(t.WorkTree, path, ".git")) {
			const problem = "nothing was checked: the submodule %s is at a commit that the main checkout lacks"
			return fault.New(fault.Failed, problem, path).Try("push that commit, and run 'git fetch' in %s", inMain)
		}
	}
	return err
}

func (t Temporary) hasSubmodules() bool { return disk.Exists(filepath.Join(t.WorkTree, ".gitmodules")) }

// submodules lists the paths of the submodules in the index. commit is the checkout's HEAD.
func (t Temporary) submodules(ctx context.Context, commit string) ([]string, error) {
	marks, err := capture.Checkout{Git: t.Git, Head: gitdir.Head{Commit: commit}}.Marks(ctx)
	return marks.Submodules, err
}

// makeForCheck makes the checkout afresh, with only its tracked files. last may be nil.
func (t Temporary) makeForCheck(ctx context.Context, last *checkState, commit string) error {
	if err := t.removeForCheck(last); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(t.WorkTree), 0o777); err != nil {
		return err
	}
	if err := t.register(ctx, commit, nil); err != nil {
		return err
	}
	t.w.RequestHousekeeping()
	return t.writeFiles(ctx, commit)
}

// follow gives the checkout the tracked files of another commit, and finds the build caches that may stay.
// It writes only the files that differ, since build tools compare times.
func (t Temporary) follow(ctx context.Context, state *checkState, commit string) (checkRemains, error) {
	if !t.matches(state) {
		return checkRemains{}, errCannotFollow
	}
	planned, err := Of(t.w).planProvisioned(ctx, state.Commit, commit, nil)
	if err != nil {
		return checkRemains{}, err
	}
	if err := os.Rename(t.savedIndex(), gitdir.Index(t.GitDir)); err != nil {
		return checkRemains{}, err
	}
	changed := gitcmd.Paths(planned.differences)
	defer t.outdateBytecode(changed)()
	writer := t.Writer(t.w.GitConfig)
	if err := writer.DetachHead(ctx, commit); err != nil {
		return checkRemains{}, err
	}
	if err := writer.CheckOut(ctx, commit, nil); err != nil {
		return checkRemains{}, err
	}
	return t.keepCaches(ctx, changed)
}

// matches reports whether the checkout is still where the state says, and was made with today's settings.
func (t Temporary) matches(state *checkState) bool {
	if state.Path != t.WorkTree || !t.isLinked() || state.Setup != provision.SetupDigest(t.w) {
		return false
	}
	return state.Recipe == nil || state.Recipe.Equal(t.w.Recipe(nil))
}

// DropCheckCheckout removes the check's checkout if it has been unused for at least idle.
// After a kill it stays until pre-remove has run there.
func DropCheckCheckout(w *workspace.Workspace, idle time.Duration) error {
	t := checkCheckout(w, CheckPath(w))
	if !disk.Exists(t.GitDir) || time.Since(disk.ModTime(checkStates(w).File(checkKey))) < idle {
		return nil
	}
	unlock, err := w.Store.TryLock(store.CheckLock)
	if unlock == nil {
		return err
	}
	defer unlock()
	if w.Store.HasCheckRun() {
		return nil
	}
	state, _ := checkStates(w).Get(checkKey) // it only names an earlier place
	return errors.Join(checkStates(w).Delete(checkKey), t.removeForCheck(state))
}
