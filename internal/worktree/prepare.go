package worktree

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// PrepareTime is when hooks.prepare ran for a worktree.
type PrepareTime string

// The times of prepare.
const (
	PreparedAhead PrepareTime = "ahead"
	PreparedNow   PrepareTime = "now"
)

func claimPrepared(ctx context.Context, w *workspace.Workspace, added *Added, to pool.Destination) error {
	spares := pool.Of(w)
	spare, changed, err := spares.ClaimPrepared(ctx, to)
	if spare == nil || err != nil {
		return err
	}
	wt := added.Worktree
	wt.Prepared = &store.Prepared{Commands: spare.Commands, Copies: spare.Copies, Link: spare.Tree}
	wt.Prepared.Outdated = spare.Mentions.InNames || !slices.Equal(spare.Environ, pool.InstallEnviron())
	NoteChanged(w, wt.Record, changed)
	for _, dir := range spare.Dirs {
		added.copiedAhead = append(added.copiedAhead, dir.Path)
	}
	return errors.Join(linkFromSpare(wt.Record), relinkSubmodules(ctx, wt.Git(), spare.Tree, spares.GitIn(spare).GitDir))
}

// NoteChanged marks what prepare made as outdated, if one of the files is an input.
func NoteChanged(w *workspace.Workspace, record *store.Record, files []string) {
	if record.Prepared != nil && w.Settings.Setup.HasInput(files...) {
		record.Prepared.Outdated = true
	}
}

// NeedsPrepare reports whether there is a prepare hook, and the worktree lacks its present result.
func NeedsPrepare(w *workspace.Workspace, record *store.Record) bool {
	commands, prepared := w.Settings.Hooks.Prepare, record.Prepared
	if len(commands) == 0 || record.Untrusted {
		return false
	}
	return prepared == nil || prepared.Outdated || !slices.Equal(prepared.Commands, commands) ||
		w.Settings.Setup.HasInput(differingCopies(prepared.Copies, record.Copies)...)
}

func differingCopies(before, after []store.Copy) (paths []string) {
	count := map[store.Copy]int{}
	for _, copied := range slices.Concat(before, after) {
		count[copied]++
	}
	for copied, times := range count {
		// The client rewrites that file all day, and no installer reads it.
		if times == 1 && copied.Path != config.ClaudeLocalSettings {
			paths = append(paths, copied.Path)
		}
	}
	return paths
}

// Prepare runs the hook in a worktree that needs it, and saves the outcome.
func Prepare(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	if !NeedsPrepare(w, record) {
		return nil
	}
	if err := checkTrusted(ctx, w, w.Check(record)); err != nil {
		w.Warn("prepare did not run: %v", err)
		return nil
	}
	hookErr := runPrepare(ctx, w, record, w.Output)
	return errors.Join(hookErr, withLocked(context.WithoutCancel(ctx), w.Location, record, func(wt workspace.Worktree) error {
		wt.Prepared = record.Prepared
		return saveAfterPrepare(w, wt.Record, hookErr)
	}))
}

// saveAfterPrepare marks setup as failed if the hook has, so that the next add runs it again.
func saveAfterPrepare(w *workspace.Workspace, record *store.Record, hookErr error) error {
	if hookErr != nil {
		return savePhase(w, record, store.SetupFailed, store.SetupBroken)
	}
	return w.Save(record)
}

// prepareAgain is for a resumed worktree, whose lock the caller holds.
func prepareAgain(ctx context.Context, loc *workspace.Location, added *Added) error {
	w, err := loc.Load(ctx)
	if err != nil || len(w.Settings.Hooks.Prepare) == 0 {
		return err
	}
	if err := checkTrusted(ctx, w, added.Worktree); err != nil {
		return err
	}
	added.Prepared = new(PreparedNow)
	record := added.Worktree.Record
	hookErr := runPrepare(ctx, w, record, w.Output)
	return errors.Join(hookErr, saveAfterPrepare(w, record, hookErr))
}

// runPrepare tells the hook nothing that differs between a spare and its worktree.
func runPrepare(ctx context.Context, w *workspace.Workspace, record *store.Record, output io.Writer) error {
	if record.Prepared == nil {
		record.Prepared = &store.Prepared{}
	}
	record.Prepared.Outdated = true
	err := hooks.Run(ctx, hooks.RunOptions{
		Hook: "prepare", Commands: w.Settings.Hooks.Prepare, Dir: record.Path, Facts: hooks.Facts{Main: w.RepoDir()},
		Environ: withoutOtherCheckouts(w), Stdout: output, Stderr: output,
	})
	if err == nil {
		record.Prepared = &store.Prepared{Commands: w.Settings.Hooks.Prepare, Copies: slices.Clone(record.Copies), Link: record.Prepared.Link}
	}
	return err
}

// withoutOtherCheckouts overrides the variables through which an installer would write into the caller's checkout.
func withoutOtherCheckouts(w *workspace.Workspace) []string {
	root := w.Root()
	active := os.Getenv("VIRTUAL_ENV")
	if real := disk.Canonical(active); active == "" || !disk.Within(w.Main, real) && !disk.Within(root, real) {
		return nil
	}
	return append(proc.SwitchVirtualEnv(nil, active, ""), "VIRTUAL_ENV=")
}

func linkFromSpare(record *store.Record) error {
	if err := dropSpareLink(record); err != nil || record.Prepared.Link == "" {
		return err
	}
	target, err := filepath.Rel(filepath.Dir(record.Prepared.Link), record.Path)
	if err != nil {
		return err
	}
	return os.Symlink(target, record.Prepared.Link)
}

// dropSpareLink keeps the link from leading to the next worktree of that name.
func dropSpareLink(record *store.Record) error {
	if record.Prepared == nil || record.Prepared.Link == "" {
		return nil
	}
	return disk.Remove(record.Prepared.Link)
}

// followMove makes what prepare installed name a worktree's new place. The old one may be another worktree's by now.
func followMove(ctx context.Context, w *workspace.Workspace, record *store.Record, gitDir, oldTop string) error {
	if record.Prepared == nil {
		return nil
	}
	if filepath.Dir(record.Prepared.Link) != filepath.Dir(record.Path) {
		record.Prepared.Link = ""
	}
	if err := linkFromSpare(record); err != nil || oldTop == record.Path {
		return err
	}
	record.Prepared.Outdated = true
	// The name alone is too common a word.
	from := filepath.Base(filepath.Dir(oldTop)) + "/" + filepath.Base(oldTop)
	to := filepath.Base(filepath.Dir(record.Path)) + "/" + filepath.Base(record.Path)
	if from == to { // the root has moved
		from, to = oldTop, record.Path
	}
	ignored, err := gitcmd.Checkout(record.Path, gitDir).ReadOnly().Ignored(ctx)
	for _, copied := range record.Copies {
		ignored = lists.Except(ignored, []string{copied.Path})
	}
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
