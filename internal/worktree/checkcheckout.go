package worktree

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// checkState is what the checkout for hooks.check holds. It is on record only while no move is under way.
type checkState struct {
	store.Format
	Commit string           `json:"commit"`
	Setup  string           `json:"setup"`
	Recipe *checkout.Recipe `json:"recipe"`
	Record store.Record     `json:"record"`
	// Dirs are the copied directories, each with the fingerprint of its original.
	Dirs []store.Copy `json:"dirs,omitempty"`
	// PrepareShows is whether prepare has left files that git does not ignore, and that each check so cleans away.
	PrepareShows bool `json:"prepareShows"`
}

const checkName = "check"

func checkStates(w *workspace.Workspace) store.Table[checkState, *checkState] {
	return store.Open[checkState](w.Store, "")
}

// CheckoutForCheck brings the checkout that hooks.check runs in to a commit, set up and prepared, and returns its facts.
// Its ignored files stay from one check to the next, so that builds are quick. The caller holds the check lock.
func CheckoutForCheck(ctx context.Context, w *workspace.Workspace, commit string, output io.Writer) (hooks.Facts, error) {
	t := NewTemporary(w, checkName)
	facts := hooks.Facts{Path: t.WorkTree, Main: w.RepoDir(), Port: portOfSlot(w, 0)}
	state, _ := checkStates(w).Get(checkName) // without it, the checkout is made afresh
	if err := checkStates(w).Delete(checkName); err != nil {
		return facts, err
	}
	if state == nil || t.follow(ctx, state, commit) != nil {
		state = &checkState{Setup: pool.Of(w).SetupDigest(), Recipe: w.Recipe(nil), Record: *t.record(commit)}
		if err := t.makeForCheck(ctx, state); err != nil {
			return facts, err
		}
		state.PrepareShows = state.Record.Prepared != nil && t.hasUntracked(ctx)
	}
	state.Commit, state.Record.StartCommit = commit, commit
	wt := workspace.Worktree{Record: &state.Record, OnDisk: store.OnDisk{GitDir: t.GitDir}}
	manifest, err := placeFiles(ctx, w, wt)
	if err != nil {
		return facts, err
	}
	if err := t.checkSubmodules(ctx, commit, manifest.Submodules); err != nil {
		return facts, err
	}
	recordCopies(wt.Record, manifest.Files)
	state.Dirs = append(state.Dirs, fingerprints(w.Main, manifest.Directories)...)
	if NeedsPrepare(w, wt.Record) {
		err = runPrepare(ctx, w, wt.Record, output)
		if err == nil { // the check is of the commit, and not of what prepare made of it
			err = t.Writer(w.GitConfig).CheckOut(ctx, commit, nil)
		}
		state.PrepareShows = t.hasUntracked(ctx)
	}
	return facts, errors.Join(err, checkStates(w).Put(checkName, state))
}

// checkSubmodules fails if one that the main checkout has was left empty: a check might pass without its files.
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

func (t Temporary) makeForCheck(ctx context.Context, state *checkState) error {
	record := &state.Record
	if err := t.Remove(); err != nil {
		return err
	}
	if err := t.register(ctx, record.StartCommit, nil); err != nil {
		return err
	}
	t.w.RequestHousekeeping()
	to := pool.Destination{Path: t.WorkTree, GitDir: t.GitDir, Commit: record.StartCommit, Recipe: t.w.Recipe(nil)}
	added := &Added{Worktree: workspace.Worktree{Record: record, OnDisk: store.OnDisk{GitDir: t.GitDir}}}
	if err := claimPrepared(ctx, t.w, added, to); err != nil || record.Prepared != nil {
		state.Dirs = fingerprints(t.w.Main, added.copiedAhead)
		return err
	}
	_, err := claimOrCheckOut(ctx, t.w, to)
	return err
}

// follow moves the checkout to another commit, and takes out what the last check left that git does not ignore.
func (t Temporary) follow(ctx context.Context, state *checkState, commit string) error {
	isSame := state.Record.Path == t.WorkTree && state.Setup == pool.Of(t.w).SetupDigest()
	if own, _ := gitdir.Of(t.WorkTree); !isSame || own != t.GitDir || state.Recipe != nil && !state.Recipe.Equal(t.w.Recipe(nil)) {
		return pool.ErrCannotFollow
	}
	changed, err := pool.Of(t.w).ChangesTo(ctx, &pool.Prepared{Commit: state.Commit}, commit)
	if err != nil {
		return err
	}
	changedPaths := lists.NewPaths(changed)
	for _, dir := range state.Dirs {
		if fingerprints(t.w.Main, []string{dir.Path})[0] != dir || changedPaths.Meets(dir.Path) {
			return pool.ErrCannotFollow
		}
	}
	NoteChanged(t.w, &state.Record, changed)
	for _, copied := range state.Record.Copies {
		if err := disk.Remove(filepath.Join(t.WorkTree, copied.Path)); err != nil {
			return err
		}
	}
	state.Record.Copies = nil
	defer t.outdateBytecode(changed)()
	writer := t.Writer(t.w.GitConfig)
	if err := errors.Join(writer.DetachHead(ctx, commit), writer.CheckOut(ctx, commit, nil)); err != nil {
		return err
	}
	if state.PrepareShows {
		state.Record.Prepared.Outdated = true
	}
	return writer.Clean(ctx)
}

func (t Temporary) hasUntracked(ctx context.Context) bool {
	files, err := t.Untracked(ctx, []string{"."})
	return err != nil || len(files) > 0
}

// outdateBytecode returns a function that gives rewritten Python files a later second than they had: Python compares whole seconds.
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

// DropCheckCheckout removes that checkout if nobody has used it for so long.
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
