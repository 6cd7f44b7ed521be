package pool

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// checkState describes the checkout for hooks.check.
// It is deleted while the checkout changes, so that the checkout is made afresh after a kill.
type checkState struct {
	store.Format
	Commit string           `json:"commit"`
	Setup  string           `json:"setup"`
	Recipe *checkout.Recipe `json:"recipe"`
	Record store.Record     `json:"record"`
	// Dirs are the copied directories, each with the fingerprint of its original.
	Dirs []store.Copy `json:"dirs,omitempty"`
	// PrepareShows is whether prepare has left files that git does not ignore.
	// The next check cleans those files away, and so has to run prepare again.
	PrepareShows bool `json:"prepareShows"`
}

const checkName = "check"

func checkStates(w *workspace.Workspace) store.Table[checkState, *checkState] {
	return store.Open[checkState](w.Store, "")
}

// CheckoutForCheck brings the checkout that hooks.check runs in to a commit, set up and prepared, and returns its path.
// Its ignored files stay from one check to the next, so that builds are quick. The caller holds the check lock.
func CheckoutForCheck(ctx context.Context, w *workspace.Workspace, commit string, output io.Writer) (string, error) {
	t := NewTemporary(w, checkName)
	state, _ := checkStates(w).Get(checkName) // without a state, the checkout is made afresh
	err := checkStates(w).Delete(checkName)
	if err != nil {
		return "", err
	}
	if state == nil || t.follow(ctx, state, commit) != nil {
		if state, err = t.makeForCheck(ctx, commit); err != nil {
			return "", err
		}
	}
	record := &state.Record
	state.Commit, record.StartCommit = commit, commit
	manifest, err := provision.PlaceFiles(ctx, w, t.tree(commit))
	if err != nil {
		return "", err
	}
	if err := t.checkSubmodules(ctx, commit, manifest.Submodules); err != nil {
		return "", err
	}
	record.Copies = provision.AddCopies(record.Copies, t.WorkTree, manifest.Files)
	state.Dirs = append(state.Dirs, provision.Fingerprints(w.Main, manifest.Directories)...)
	if provision.NeedsPrepare(w, record.Prepared, record.Copies) {
		record.Prepared, err = provision.Prepare(ctx, w, t.WorkTree, record.Prepared, record.Copies, output)
		if err == nil { // undo the hook's edits to tracked files, since it is the commit that gets checked
			err = t.Writer(w.GitConfig).CheckOut(ctx, commit, nil)
		}
		state.PrepareShows = t.hasUntracked(ctx)
	}
	return t.WorkTree, errors.Join(err, checkStates(w).Put(checkName, state))
}

// checkSubmodules fails if setup left a submodule empty although the main checkout has it.
// A check might pass without that submodule's files.
func (t Temporary) checkSubmodules(ctx context.Context, commit string, placed []string) error {
	if !t.w.Settings.Setup.Submodules || t.w.Main == "" || !disk.Exists(filepath.Join(t.WorkTree, ".gitmodules")) {
		return nil
	}
	marks, err := capture.Checkout{Git: t.Git, Head: gitdir.Head{Commit: commit}}.Marks(ctx)
	for _, path := range lists.Except(marks.Submodules, placed) {
		if inMain := filepath.Join(t.w.Main, path); disk.Exists(filepath.Join(inMain, ".git")) {
			return fault.New(fault.Failed, "nothing was checked: the submodule %s is at a commit that the main checkout lacks", path).
				Try("push that commit, and run 'git fetch' in %s", inMain)
		}
	}
	return err
}

// makeForCheck makes the checkout afresh, from a spare if there is one.
func (t Temporary) makeForCheck(ctx context.Context, commit string) (*checkState, error) {
	state := &checkState{
		Setup: provision.SetupDigest(t.w), Recipe: t.w.Recipe(nil),
		Record: store.Record{ID: t.id(), Kind: store.KindGit, Path: t.WorkTree},
	}
	if err := t.Remove(); err != nil {
		return nil, err
	}
	if err := t.register(ctx, commit, nil); err != nil {
		return nil, err
	}
	t.w.RequestHousekeeping()
	to := Destination{Path: t.WorkTree, GitDir: t.GitDir, Commit: commit, Recipe: t.w.Recipe(nil)}
	claimed, err := Of(t.w).ClaimPrepared(ctx, to)
	if err != nil {
		return nil, err
	}
	if claimed.Prepared == nil {
		_, err := Of(t.w).ClaimOrCheckOut(ctx, to)
		return state, err
	}
	state.Record.Prepared = claimed.Prepared
	state.Dirs = provision.Fingerprints(t.w.Main, claimed.CopiedDirs)
	state.PrepareShows = t.hasUntracked(ctx)
	return state, nil
}

// follow moves the checkout to another commit. Of what the last check left, only ignored files stay.
func (t Temporary) follow(ctx context.Context, state *checkState, commit string) error {
	if !t.matches(state) {
		return errCannotFollow
	}
	planned, err := Of(t.w).planProvisioned(ctx, state.Commit, commit, nil)
	if err != nil {
		return err
	}
	changed := lists.NewPaths(planned.changed)
	for _, dir := range state.Dirs {
		if provision.Fingerprints(t.w.Main, []string{dir.Path})[0] != dir || changed.Meets(dir.Path) {
			return errCannotFollow
		}
	}
	provision.NoteChanged(t.w, state.Record.Prepared, planned.changed)
	if err := provision.RemoveCopies(t.WorkTree, state.Record.Copies); err != nil {
		return err
	}
	state.Record.Copies = nil
	defer t.outdateBytecode(planned.changed)()
	planned.reset = true
	if err := t.move(ctx, planned); err != nil {
		return err
	}
	if state.PrepareShows {
		state.Record.Prepared.Outdated = true
	}
	return nil
}

// matches reports whether the checkout is still where the state says, and was made with today's settings.
func (t Temporary) matches(state *checkState) bool {
	gitDir, _ := gitdir.Of(t.WorkTree)
	if state.Record.Path != t.WorkTree || gitDir != t.GitDir || state.Setup != provision.SetupDigest(t.w) {
		return false
	}
	return state.Recipe == nil || state.Recipe.Equal(t.w.Recipe(nil))
}

func (t Temporary) hasUntracked(ctx context.Context) bool {
	files, err := t.Untracked(ctx, []string{"."})
	return err != nil || len(files) > 0
}

// outdateBytecode keeps Python from using the bytecode of a file's previous version. Python compares times in whole
// seconds, so the returned function gives each rewritten file a later second than it had.
func (t Temporary) outdateBytecode(files []string) func() {
	before := map[string]time.Time{}
	for _, name := range files {
		if file := filepath.Join(t.WorkTree, name); strings.HasSuffix(name, ".py") && !disk.Obstructed(t.WorkTree, name) {
			before[file] = disk.ModTime(file)
		}
	}
	return func() {
		for file, was := range before {
			if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && info.ModTime().Unix() <= was.Unix() {
				_ = os.Chtimes(file, time.Time{}, was.Add(time.Second)) // we have just written it
			}
		}
	}
}

// DropCheckCheckout removes the check's checkout if it has been unused for at least idle.
func DropCheckCheckout(w *workspace.Workspace, idle time.Duration) error {
	t := NewTemporary(w, checkName)
	if !disk.Exists(t.GitDir) || time.Since(disk.ModTime(checkStates(w).File(checkName))) < idle {
		return nil
	}
	unlock, err := w.Store.TryLock(store.CheckLock)
	if unlock == nil {
		return err
	}
	defer unlock()
	return errors.Join(checkStates(w).Delete(checkName), t.Remove())
}
