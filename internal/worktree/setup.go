package worktree

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
	"github.com/agent-wt/git-agent-wt/setup"
)

// treeOf describes a worktree to package provision.
func treeOf(wt workspace.Worktree) provision.Tree {
	return provision.Tree{
		Path: wt.Path, GitDir: wt.GitDir, Commit: wt.StartCommit, Scratch: wt.Scratch(),
		Sparse: wt.Sparse, Untrusted: wt.Untrusted, ByHook: wt.Kind != store.KindGit,
	}
}

// checkSetup finds the input that setup would refuse, before anything is created.
func checkSetup(w *workspace.Workspace, wanted bool) error {
	if !wanted || w.Main == "" {
		return nil
	}
	return setup.Check(w.Main)
}

// runSetup runs setup and post-create. A failure leaves the phase setup-failed, so the next add tries again.
func runSetup(ctx context.Context, w *workspace.Workspace, added *Added) error {
	record := added.Worktree.Record
	if record.Untrusted {
		if err := trustCode(ctx, w, added.Worktree); err != nil {
			return err
		}
	}
	if record.PR != 0 && record.Kind == store.KindGit {
		if err := branch.TrustCommits(ctx, w, record.StartCommit); err != nil {
			return err
		}
	}
	announceRerun(w, record)
	manifest, isBare, err := placeFiles(ctx, w, added)
	if err == nil {
		err = agent.ShareHooks(w.Main, record.Path)
	}
	added.Placed = &manifest
	for _, warning := range manifest.Warnings {
		w.Warn("%s", warning)
	}
	recordCopies(record, manifest.Files)
	directories := slices.Concat(manifest.Directories, added.copiedAhead)
	manifest.Directories = phrase.List(lists.Distinct(directories...))
	// Once someone has had the worktree, its directories may hold their files too.
	isNew := record.Phase == store.Creating
	if isNew && err == nil {
		sealPlaced(record, lists.Sorted(directories, added.installed))
	}
	needsPrepare := err == nil && NeedsPrepare(w, record)
	if err == nil && len(w.Settings.Hooks.Prepare) > 0 {
		added.Prepared = new(PreparedAhead)
	}
	if needsPrepare || err == nil && len(w.Settings.Hooks.PostCreate) > 0 {
		if err := savePhase(w, record, store.SettingUp, store.SetupBroken); err != nil {
			return err
		}
		err = runSetupHooks(ctx, w, added, isBare, isNew)
	}
	if err == nil && record.Prepared != nil && record.Kind == store.KindGit {
		err = provision.UseHooks(ctx, w, record.Path, added.Worktree.GitDir)
	}
	warnOfPitfalls(w, added.Worktree, manifest)
	if edited := pool.RefuseStoreEdits(w, record.Path); edited != nil {
		w.Warn("%v; %s", edited, fault.From(edited).Hint)
	}
	if naming := SharedHooksNaming(w, record.Path); len(naming) > 0 {
		w.WarnOnce("shared hooks", "setup pointed the git hooks of all checkouts (%s) into %s; %s", phrase.Few(naming), record.Name, ReinstallHooks)
	}
	if fault.Is(err, fault.Interrupted) && record.Phase == store.Creating {
		return err // nobody has seen the worktree, so it can be taken back
	}
	if err != nil {
		if putErr := savePhase(w, record, store.SetupFailed, store.SetupBroken); putErr != nil || fault.Is(err, fault.Interrupted) {
			return errors.Join(err, putErr)
		}
		return fault.From(err).Try("the worktree is kept at %s; fix the cause, and 'git agent-wt add %s' runs setup again", record.Path, record.Name)
	}
	if len(w.Settings.Hooks.PostCreate) > 0 || !w.Settings.Unapproved {
		record.Resources = store.Resources{ID: record.Resources.ID, State: store.Made}
	}
	if w.Settings.Unapproved {
		w.WarnUnapproved()
		return savePhase(w, record, store.Ready, store.SetupUntrusted)
	}
	return savePhase(w, record, store.Ready, store.SetupDone)
}

// savePhase saves how far setup got. On failure the record keeps the phase that is on disk.
func savePhase(w *workspace.Workspace, record *store.Record, phase store.Phase, state store.SetupState) error {
	before := record.Phase
	record.Phase, record.Setup = phase, state
	err := w.Save(record)
	if err != nil {
		record.Phase = before
	}
	return err
}

// runSetupHooks runs prepare, if it is needed, and post-create. When a hook changes a copied file, as by writing a port
// into .env, that change does not count as work. An edit from before the hooks still does.
func runSetupHooks(ctx context.Context, w *workspace.Workspace, added *Added, isBare, isNew bool) error {
	record := added.Worktree.Record
	var untouched []*store.Copy
	before := record.CopyDigests()
	for i, copied := range record.Copies {
		if digest, _ := disk.Digest(filepath.Join(record.Path, copied.Path)); digest == copied.Digest {
			untouched = append(untouched, &record.Copies[i])
		}
	}
	defer func() {
		for _, copied := range untouched {
			if digest, err := disk.Digest(filepath.Join(record.Path, copied.Path)); err == nil && digest != before[copied.Path] {
				copied.Digest = digest
				record.AsCopied = lists.Except(record.AsCopied, []string{copied.Path})
			}
		}
	}()
	if NeedsPrepare(w, record) {
		if err := installOrPrepare(ctx, w, added, isBare); err != nil {
			return err
		}
		if isNew {
			sealPrepared(ctx, added)
		}
	}
	began := time.Now()
	err := runPostCreate(ctx, w, added.Worktree)
	if took := time.Since(began); err == nil && took > 2*time.Second && couldBePrepare(w) {
		w.WarnOnce("prepare", "post-create took %s; as hooks.prepare it would run ahead of time, and add would not wait", phrase.Span(took))
	}
	return err
}

func couldBePrepare(w *workspace.Workspace) bool {
	isGeneral := func(command string) bool { return !strings.Contains(command, "AGENT_WT_") }
	return len(w.Settings.Hooks.Prepare) == 0 && w.InGit() && slices.ContainsFunc(w.Settings.Hooks.PostCreate, isGeneral)
}
