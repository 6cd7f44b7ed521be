package worktree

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
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

func (p preparer) checkoutOf(spare *pool.Prepared) Temporary {
	return Temporary{p.spares.GitIn(spare), p.Workspace}
}

// build makes a prepared spare of a plain one, or of a new checkout.
func (p preparer) build(ctx context.Context, spare *pool.Prepared) error {
	if err := p.spares.Save(spare); err != nil {
		return err
	}
	own := p.checkoutOf(spare)
	if err := own.register(ctx, p.base, p.Settings.Setup.Sparse); err != nil {
		return err
	}
	claimed, err := p.spares.Claim(ctx, pool.Destination{Path: own.WorkTree, GitDir: own.GitDir, Commit: p.base, Recipe: p.recipe})
	if !claimed && err == nil {
		err = checkout.Write(ctx, own.Writer(p.GitConfig), p.base, p.recipe, p.spares.Checkouts(), p.Progress)
	}
	if err != nil {
		return err
	}
	return p.prepare(ctx, spare)
}

func (p preparer) advance(ctx context.Context, spare *pool.Prepared, needsPrepare bool) error {
	own := p.checkoutOf(spare)
	from := spare.Commit
	spare.Commit, spare.Ready = p.base, !needsPrepare
	if err := checkout.Revoke(own.GitDir); err != nil {
		return err
	}
	if err := p.spares.Save(spare); err != nil {
		return err
	}
	if err := own.Writer(p.GitConfig).Advance(ctx, from, p.base); err != nil {
		return err
	}
	if err := own.DetachHead(ctx, p.base); err != nil {
		return err
	}
	if needsPrepare {
		return p.prepare(ctx, spare)
	}
	return errors.Join(p.describe(ctx, spare), p.spares.Save(spare))
}

// prepare runs setup and the hook, and marks the spare as ready last of all.
func (p preparer) prepare(ctx context.Context, spare *pool.Prepared) error {
	own := p.checkoutOf(spare)
	record := own.record(p.base)
	manifest, err := placeFiles(ctx, p.Workspace, own.worktree(p.base))
	if err != nil {
		return err
	}
	recordCopies(record, manifest.Files)
	originals, copies := fingerprints(p.Main, manifest.Directories), fingerprints(spare.Tree, manifest.Directories)
	linked := fingerprints(p.Main, manifest.Symlinks)
	if err := p.runHook(ctx, record); err != nil {
		return err
	}
	if err := errors.Join(p.checkUntouched(ctx, own, record), p.checkLinked(ctx, spare, linked)); err != nil {
		return err
	}
	for i, now := range fingerprints(spare.Tree, manifest.Directories) {
		if now != copies[i] && !p.Settings.Setup.HasInputIn(now.Path) { // prepare keeps it up to date from now on
			originals[i].Digest = ""
		}
	}
	spare.Dirs = append(spare.Dirs, originals...)
	spare.Commands, spare.Copies = record.Prepared.Commands, record.Copies
	spare.Environ = pool.InstallEnviron()
	// The claim copies them afresh, and no secret lies about until then.
	for _, copied := range record.Copies {
		if err := disk.Remove(filepath.Join(spare.Tree, copied.Path)); err != nil {
			return err
		}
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
	return p.spares.Save(spare)
}

func fingerprints(top string, dirs []string) (prints []store.Copy) {
	for _, dir := range dirs {
		digest, _ := disk.Fingerprint(filepath.Join(top, dir)) // a partial one matches nothing later
		prints = append(prints, store.Copy{Path: dir, Digest: digest})
	}
	return prints
}

func (p preparer) runHook(ctx context.Context, record *store.Record) error {
	log, err := os.Create(PrepareLog(p.Workspace))
	if err != nil {
		return err
	}
	defer log.Close()
	timeout := time.Duration(p.Settings.Pool.Timeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = runPrepare(limited, p.Workspace, record, log)
	// A build daemon that stayed here would follow the tree into a worktree, and keep that in use.
	proc.Stop(func() (ids []proc.ID) {
		own := proc.Marked(store.HeldLocks())
		if err != nil {
			return own
		}
		table, _ := proc.Scan()
		for _, process := range table.Working(record.Path) {
			if slices.Contains(own, process.ID()) {
				ids = append(ids, process.ID())
			}
		}
		return ids
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the prepare hook was still running after pool.timeout, %s", timeout)
	}
	return err
}

// checkUntouched fails if the hook has changed what a claim would write afresh.
func (p preparer) checkUntouched(ctx context.Context, own Temporary, record *store.Record) error {
	head, err := own.ResolveCommit(ctx, "HEAD")
	if err != nil || head != p.base {
		return cmp.Or(err, errors.New("the prepare hook moved HEAD"))
	}
	c := capture.Checkout{Git: own.ReadOnly(), Head: gitdir.Head{Commit: head}}
	changes, statusErr := c.Uncommitted(ctx)
	marks, marksErr := c.Marks(ctx)
	hidden, hiddenErr := c.HiddenEdits(ctx, marks)
	edited := slices.Concat(changes.Modified, hidden)
	for _, copied := range record.Copies {
		if digest, _ := disk.Digest(filepath.Join(record.Path, copied.Path)); digest != copied.Digest {
			edited = append(edited, copied.Path)
		}
	}
	if len(edited) > 0 {
		return fmt.Errorf("the prepare hook changed tracked or copied files: %s", phrase.Few(edited))
	}
	return errors.Join(statusErr, marksErr, hiddenErr)
}

// checkLinked fails if the hook has written the spare's path through a link of setup.symlink. No claim could rewrite that.
func (p preparer) checkLinked(ctx context.Context, spare *pool.Prepared, before []store.Copy) error {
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
func (p preparer) describe(ctx context.Context, spare *pool.Prepared) error {
	gitDir := p.spares.GitIn(spare).GitDir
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
