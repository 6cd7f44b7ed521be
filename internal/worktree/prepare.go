package worktree

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
	"github.com/agent-wt/git-agent-wt/setup"
)

// PrepareTime is when hooks.prepare ran for a worktree.
type PrepareTime string

// The times of prepare.
const (
	PreparedAhead PrepareTime = "ahead"
	PreparedNow   PrepareTime = "now"
)

// claimPrepared fills a new worktree from a prepared spare. Without a spare that fits, it changes nothing.
func claimPrepared(ctx context.Context, w *workspace.Workspace, added *Added, to pool.Destination) error {
	claimed, err := pool.Of(w).ClaimPrepared(ctx, to)
	added.Worktree.Prepared, added.copiedAhead = claimed.Prepared, claimed.CopiedDirs
	added.installed = claimed.Installed
	return err
}

// placeFiles places setup's files, and reports whether the worktree is bare: nothing is installed in it,
// and it has no ignored file of a user's. An install then starts from empty, as in a fresh clone.
func placeFiles(ctx context.Context, w *workspace.Workspace, added *Added) (manifest setup.Manifest, isBare bool, err error) {
	wt := added.Worktree
	isFirst := wt.Kind == store.KindGit && len(w.Settings.Hooks.Prepare) > 0 && (wt.Phase == store.Creating || wt.Setup == store.SetupSkipped)
	isBare = isFirst && wt.Prepared == nil && (wt.Phase == store.Creating || hasNoIgnored(ctx, wt))
	manifest, err = provision.PlaceFiles(ctx, w, treeOf(wt))
	if err != nil || wt.Prepared == nil {
		return manifest, isBare, err
	}
	for _, dir := range manifest.Directories { // the spare lacked these
		wt.Prepared.Outdated = wt.Prepared.Outdated || provision.IsInputDir(w, wt.Prepared, dir)
	}
	copies := provision.AddCopies(nil, wt.Path, manifest.Files)
	if !isFirst || !provision.NeedsPrepare(w, wt.Prepared, copies) {
		return manifest, false, nil
	}
	// What came with the spare has turned out not to serve.
	if err := provision.RemoveCopies(wt.Path, copies); err != nil {
		return manifest, false, err
	}
	if isBare, err = pool.Of(w).Uninstall(ctx, wt.Prepared, wt.Path, wt.GitDir); err != nil {
		return manifest, false, err
	}
	if isBare {
		wt.Prepared, added.copiedAhead, added.installed = nil, nil, nil
	}
	again, err := provision.PlaceFiles(ctx, w, treeOf(wt))
	again.Directories = lists.Sorted(again.Directories, manifest.Directories)
	return again, isBare, err
}

func hasNoIgnored(ctx context.Context, wt workspace.Worktree) bool {
	ignored, err := wt.Git().ReadOnly().Ignored(ctx)
	return err == nil && len(ignored) == 0
}

// installOrPrepare gives a worktree the result of prepare. If nothing is installed yet, it tries to copy a template.
// A pull request's code always runs the hook itself, since its result must reach no other worktree.
func installOrPrepare(ctx context.Context, w *workspace.Workspace, added *Added, isBare bool) error {
	wt := added.Worktree
	if isBare && wt.PR == 0 {
		to := pool.Bare{Path: wt.Path, GitDir: wt.GitDir, Recipe: w.Recipe(wt.Sparse), Manifest: *added.Placed}
		claimed, err := pool.Of(w).Install(ctx, to, w.Output)
		if claimed.Waited {
			added.Prepared = new(PreparedNow)
		}
		wt.Prepared = claimed.Prepared
		if wt.Prepared != nil || err != nil {
			return err
		}
	}
	added.Prepared = new(PreparedNow)
	return runPrepare(ctx, w, wt.Record)
}

// NoteChanged marks the worktree's result of prepare as outdated if one of the changed files is an input.
func NoteChanged(w *workspace.Workspace, record *store.Record, files []string) {
	provision.NoteChanged(w, record.Prepared, files)
}

// NeedsPrepare reports whether hooks.prepare has to run in the worktree. It never runs on untrusted code.
func NeedsPrepare(w *workspace.Workspace, record *store.Record) bool {
	return !record.Untrusted && provision.NeedsPrepare(w, record.Prepared, record.Copies)
}

// Prepare runs the hook in a worktree that needs it, and saves the outcome.
func Prepare(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	if !NeedsPrepare(w, record) {
		return nil
	}
	if err := branch.CheckWorktreeTrusted(ctx, w.Location, w.Check(record)); err != nil {
		w.Warn("prepare did not run: %v", err)
		return nil
	}
	hookErr := runPrepare(ctx, w, record)
	return errors.Join(hookErr, withLocked(context.WithoutCancel(ctx), w.Location, record, func(wt workspace.Worktree) error {
		wt.Prepared = record.Prepared
		return saveAfterPrepare(w, wt.Record, hookErr)
	}))
}

// saveAfterPrepare saves the record. If the hook failed, it marks setup as failed, so that the next add runs it again.
func saveAfterPrepare(w *workspace.Workspace, record *store.Record, hookErr error) error {
	if hookErr != nil {
		return savePhase(w, record, store.SetupFailed, store.SetupBroken)
	}
	return w.Save(record)
}

// prepareAgain runs the hook when add resumes a worktree. The caller holds the name's lock.
func prepareAgain(ctx context.Context, loc *workspace.Location, added *Added) error {
	w, err := loc.Load(ctx)
	if err != nil || len(w.Settings.Hooks.Prepare) == 0 {
		return err
	}
	if err := branch.CheckWorktreeTrusted(ctx, w.Location, added.Worktree); err != nil {
		return err
	}
	added.Prepared = new(PreparedNow)
	record := added.Worktree.Record
	hookErr := runPrepare(ctx, w, record)
	return errors.Join(hookErr, saveAfterPrepare(w, record, hookErr))
}

// runPrepare runs the hook in a worktree, and notes the outcome in the record. The caller saves the record.
func runPrepare(ctx context.Context, w *workspace.Workspace, record *store.Record) (err error) {
	record.Prepared, err = pool.Of(w).PrepareInPlace(ctx, record.Path, record.Prepared, record.Copies, w.Output)
	return err
}

// followMove rewrites the old path in the files that prepare installed, after a worktree has moved.
// The old path may belong to another worktree by now.
func followMove(ctx context.Context, w *workspace.Workspace, record *store.Record, gitDir, oldTop string) error {
	if record.Prepared == nil {
		return nil
	}
	if err := provision.UseHooks(ctx, w, record.Path, gitDir); err != nil {
		return err
	}
	if filepath.Dir(record.Prepared.Link) != filepath.Dir(record.Path) {
		record.Prepared.Link = ""
	}
	if err := pool.LinkSpare(record.Prepared, record.Path); err != nil || oldTop == record.Path {
		return err
	}
	record.Prepared.Outdated = true
	// Search for the name together with its parent directory, since the name alone may be a common word.
	from := filepath.Base(filepath.Dir(oldTop)) + "/" + filepath.Base(oldTop)
	to := filepath.Base(filepath.Dir(record.Path)) + "/" + filepath.Base(record.Path)
	if from == to || filepath.Dir(filepath.Dir(oldTop)) != filepath.Dir(filepath.Dir(record.Path)) { // more than those names differ
		from, to = oldTop, record.Path
	}
	ignored, err := gitcmd.Checkout(record.Path, gitDir).ReadOnly().Ignored(ctx)
	ignored = lists.Except(ignored, store.CopyPaths(record.Copies))
	var mentions relocate.Mentions
	if err == nil {
		mentions, err = relocate.Find(ctx, record.Path, ignored, from)
	}
	if err == nil {
		err = mentions.Rewrite(record.Path, from, to)
	}
	if err != nil {
		w.Warn("installed files may still name %s; delete them, and install again: %v", oldTop, err)
	}
	return nil
}
