package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

func (p preparer) checkoutOf(spare *preparedSpare) Temporary {
	return Temporary{p.spares.gitIn(spare), p.Workspace}
}

// build makes a prepared spare. It starts from a plain spare if there is one, and from a new checkout otherwise.
func (p preparer) build(ctx context.Context, spare *preparedSpare) error {
	if err := p.spares.savePrepared(spare); err != nil {
		return err
	}
	own := p.checkoutOf(spare)
	if err := own.register(ctx, p.base, p.Settings.Setup.Sparse); err != nil {
		return err
	}
	claimed, err := p.spares.claimPlain(ctx, Destination{Path: own.WorkTree, GitDir: own.GitDir, Commit: p.base, Recipe: p.recipe})
	if !claimed && err == nil {
		err = checkout.Write(ctx, own.Writer(p.GitConfig), p.base, p.recipe, p.spares.cloneSources(), p.Progress)
	}
	if err != nil {
		return err
	}
	return p.prepare(ctx, spare)
}

// advance moves a spare to the base. Its snapshot is revoked first, so that a kill leaves nothing to claim.
func (p preparer) advance(ctx context.Context, spare *preparedSpare, planned move, needsPrepare bool) error {
	own := p.checkoutOf(spare)
	spare.Commit, spare.Ready = p.base, !needsPrepare
	if err := checkout.Revoke(own.GitDir); err != nil {
		return err
	}
	if err := p.spares.savePrepared(spare); err != nil {
		return err
	}
	if err := own.move(ctx, planned); err != nil {
		return err
	}
	if needsPrepare {
		return p.prepare(ctx, spare)
	}
	return errors.Join(p.describe(ctx, spare), p.spares.savePrepared(spare))
}

// prepare runs setup and the hook, and marks the spare as ready last of all.
func (p preparer) prepare(ctx context.Context, spare *preparedSpare) error {
	own := p.checkoutOf(spare)
	manifest, err := provision.PlaceFiles(ctx, p.Workspace, own.tree(p.base))
	if err != nil {
		return err
	}
	copies := provision.AddCopies(nil, spare.Tree, manifest.Files)
	originals := provision.Fingerprints(p.Main, manifest.Directories)
	asCopied := provision.Fingerprints(spare.Tree, manifest.Directories)
	linked := provision.Fingerprints(p.Main, manifest.Symlinks)
	prepared, err := p.runHook(ctx, spare.Tree, copies)
	if err != nil {
		return err
	}
	if err := errors.Join(p.checkUntouched(ctx, own, copies), p.checkLinked(ctx, spare, linked)); err != nil {
		return err
	}
	for i, now := range provision.Fingerprints(spare.Tree, manifest.Directories) {
		// A copied directory that the hook has changed is the hook's to update. Its original no longer matters.
		if now != asCopied[i] && !p.Settings.Setup.HasInputIn(now.Path) {
			originals[i].Digest = ""
		}
	}
	spare.Dirs = append(spare.Dirs, originals...)
	spare.Commands, spare.Copies = prepared.Commands, copies
	spare.Environ = provision.InstallEnviron()
	// Copied files may hold secrets, so a waiting spare has none. Setup copies them again after the claim.
	if err := provision.RemoveCopies(spare.Tree, copies); err != nil {
		return err
	}
	if err := errors.Join(own.Writer(p.GitConfig).RefreshIndex(ctx), p.describe(ctx, spare)); err != nil {
		return err
	}
	written, err := own.ReadOnly().Status(ctx)
	if err != nil {
		return err
	}
	spare.NotInMain = p.notInMain(written.Ignored)
	searched := slices.Concat(written.Ignored, written.Untracked, manifest.Submodules)
	if spare.Mentions, err = relocate.Find(ctx, spare.Tree, searched, filepath.Base(spare.Tree)); err != nil {
		return err
	}
	spare.Size, spare.Ready = disk.Usage(spare.Tree), true
	return p.spares.savePrepared(spare)
}

// runHook runs prepare in a spare, for pool.timeout at most, and ends the processes that it leaves there.
func (p preparer) runHook(ctx context.Context, top string, copies []store.Copy) (*store.Prepared, error) {
	log, err := os.Create(PrepareLog(p.Workspace))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	timeout := time.Duration(p.Settings.Pool.Timeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	prepared, err := provision.Prepare(limited, p.Workspace, top, nil, copies, log)
	// A build daemon that stayed here would follow the tree into a worktree, and keep that in use.
	proc.Stop(func() (ids []proc.ID) {
		own := proc.Marked(store.HeldLocks())
		if err != nil {
			return own
		}
		table, _ := proc.Scan()
		for _, process := range table.Working(top) {
			if slices.Contains(own, process.ID()) {
				ids = append(ids, process.ID())
			}
		}
		return ids
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the prepare hook was still running after pool.timeout, %s", timeout)
	}
	return prepared, err
}

// checkUntouched fails if the hook has moved HEAD, or changed a tracked or copied file. A claim would lose that change.
func (p preparer) checkUntouched(ctx context.Context, own Temporary, copies []store.Copy) error {
	head, err := own.ResolveCommit(ctx, "HEAD")
	if err != nil || head != p.base {
		return cmp.Or(err, errors.New("the prepare hook moved HEAD"))
	}
	c := capture.Checkout{Git: own.ReadOnly(), Head: gitdir.Head{Commit: head}}
	changes, statusErr := c.Uncommitted(ctx)
	marks, marksErr := c.Marks(ctx)
	hidden, hiddenErr := c.HiddenEdits(ctx, marks)
	edited := slices.Concat(changes.Modified, hidden)
	for _, copied := range copies {
		if digest, _ := disk.Digest(filepath.Join(own.WorkTree, copied.Path)); digest != copied.Digest {
			edited = append(edited, copied.Path)
		}
	}
	if len(edited) > 0 {
		return fmt.Errorf("the prepare hook changed tracked or copied files: %s", phrase.Few(edited))
	}
	return errors.Join(statusErr, marksErr, hiddenErr)
}

// checkLinked fails if the hook has written the spare's path into the main checkout, through a link of setup.symlink.
// A claim could not rewrite the path there.
func (p preparer) checkLinked(ctx context.Context, spare *preparedSpare, before []store.Copy) error {
	for _, link := range before {
		if now, _ := disk.Fingerprint(filepath.Join(p.Main, link.Path)); now == link.Digest {
			continue
		}
		found, _ := relocate.Find(ctx, p.Main, []string{link.Path}, filepath.Base(spare.Tree)) // others may be writing there
		if len(found.Files)+len(found.Links) > 0 {
			return fmt.Errorf("the prepare hook wrote its own path into the main checkout's %s; take that out of setup.symlink, and install there again", link.Path)
		}
	}
	return nil
}

func (p preparer) notInMain(ignored []string) (files []string) {
	if p.Main == "" || len(p.Settings.Setup.Copy) == 0 && !disk.Exists(filepath.Join(p.Main, ".worktreeinclude")) {
		return nil
	}
	for _, path := range ignored {
		if !strings.HasSuffix(path, "/") && !disk.Exists(filepath.Join(p.Main, path)) {
			files = append(files, path)
		}
	}
	return files
}

// describe takes the snapshot against which a claim checks the spare.
func (p preparer) describe(ctx context.Context, spare *preparedSpare) error {
	gitDir := p.spares.gitIn(spare).GitDir
	if err := checkout.Take(gitDir, spare.Tree, p.base, p.recipe); err != nil {
		return err
	}
	snapshot := checkout.Load(gitDir)
	if snapshot == nil {
		return errors.New("the spare's snapshot cannot be read")
	}
	difference, compareErr := snapshot.Compare(gitDir, spare.Tree, nil)
	filtered, err := snapshot.Filtered(ctx, p.Repo, gitDir, spare.Tree)
	spare.Residue = lists.Sorted(difference.Residue)
	spare.Filtered = slices.DeleteFunc(slices.Sorted(maps.Keys(filtered)), func(path string) bool { return !disk.Exists(filepath.Join(spare.Tree, path)) })
	return errors.Join(compareErr, err)
}
