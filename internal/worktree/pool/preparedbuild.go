package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// errUnusable wraps the reason why prepare gave neither a template nor a spare.
var errUnusable = errors.New("prepare gave nothing to copy")

// install runs prepare in an empty checkout. The result becomes a template, or a prepared spare if it cannot be
// copied. output may be nil. The caller holds the install lock.
func (p Pool) install(ctx context.Context, wanted need, inBackground bool, output io.Writer) error {
	if err := p.dropAbandonedTemplates(); err != nil {
		return err
	}
	site := p.newPrepared(installation{
		Prepared: store.Prepared{Commands: p.Settings.Hooks.Prepare},
		Commit:   wanted.commit, Recipe: wanted.recipe, Tools: wanted.tools, Setup: provision.SetupDigest(p.Workspace),
	})
	t := p.templateAt(site.ID)
	t.installation, t.CreatedAt, t.InBackground = site.installation, site.CreatedAt, inBackground
	building, stopWatching := p.untilStopped(ctx, t)
	defer stopWatching()
	cause := p.buildTemplate(building, t, site, output)
	if cause == nil {
		return failures(p.Workspace).Delete(failureKey)
	}
	if err := errors.Join(p.dropTemplate(t.ID), ctx.Err()); err != nil {
		return err
	}
	p.RequestHousekeeping()
	if building.Err() != nil {
		return context.Cause(building)
	}
	if err := p.recordFailure(wanted.commit, cause); err != nil {
		return err
	}
	return fmt.Errorf("%w: %w", errUnusable, cause)
}

func (p Pool) buildTemplate(ctx context.Context, t *Template, site *preparedSpare, output io.Writer) error {
	// Those who wait open the log when they see the record, so the log comes first.
	if err := disk.Remove(PrepareLog(p.Workspace)); err != nil {
		return err
	}
	log, err := os.Create(PrepareLog(p.Workspace))
	if err != nil {
		return err
	}
	defer log.Close()
	if err := p.templates().Put(t.ID, t); err != nil {
		return err
	}
	if err := p.checkOut(ctx, site); err != nil {
		return err
	}
	if err := p.prepareFromEmpty(ctx, site, log, output); err != nil {
		return err
	}
	if err := p.survey(ctx, site); err != nil {
		return err
	}
	if !p.canCopy(site) {
		return p.keepAsSpare(ctx, site)
	}
	p.gitIn(site).StopMonitor(ctx)
	if err := disk.Move(site.Tree, t.Tree); err != nil {
		return err
	}
	t.installation, t.Ready = site.installation, true
	t.Template = t.ID
	if err := disk.Remove(p.noCopiesFile()); err != nil {
		return err
	}
	return p.templates().Put(t.ID, t)
}

// canCopy reports whether a prepared tree can serve as a template. A path in a binary or in a file's name
// cannot be rewritten, and can lead to one checkout only.
func (p Pool) canCopy(site *preparedSpare) bool {
	isPinned := site.Mentions.InBinaries || site.Mentions.InNames
	return !isPinned && p.fits(2*site.Size, site.Size)
}

// noCopiesFile exists while the last result of prepare could not be copied.
// Checkouts that find no spare then run prepare themselves, and build no template first.
func (p Pool) noCopiesFile() string { return p.Store.Path("prepare-no-copies") }

// keepAsSpare makes a prepared spare of a tree that was meant to be a template.
func (p Pool) keepAsSpare(ctx context.Context, site *preparedSpare) error {
	if site.Mentions.InNames {
		return errors.New("the prepare hook put its directory's name into the name of a file, " +
			"so its result cannot be moved")
	}
	if !p.affords(site.Size, 0) {
		size := humanize.Bytes(uint64(site.Size))
		return fmt.Errorf("a spare takes %s, which pool.max-size or the free space does not allow", size)
	}
	if err := disk.Touch(p.noCopiesFile()); err != nil {
		return err
	}
	return p.Store.With(ctx, site.lock(), func() error {
		site.Ready = true
		if err := p.savePrepared(site); err != nil {
			return err
		}
		return p.templates().Delete(site.ID)
	})
}

// prepareFromEmpty runs setup and the hook in a fresh checkout, and notes what they were given.
func (p Pool) prepareFromEmpty(ctx context.Context, site *preparedSpare, log *os.File, output io.Writer) error {
	own := p.checkoutOf(site)
	originals, err := provision.NoteOriginals(ctx, p.Workspace, site.Tree)
	if err != nil {
		return err
	}
	manifest, err := provision.PlaceFiles(ctx, p.Workspace, own.tree(site.Commit))
	if err != nil {
		return err
	}
	copies := provision.AddCopies(nil, site.Tree, manifest.Files)
	site.Dirs = originals.Of(manifest.Directories)
	asCopied := provision.Fingerprints(site.Tree, manifest.Directories)
	prepared, err := p.runHook(ctx, site.Tree, copies, log, output)
	if err != nil {
		return err
	}
	site.Prepared, site.FinishedAt = *prepared, store.Now()
	if err := p.checkUntouched(ctx, site, copies); err != nil {
		return err
	}
	for i, now := range provision.Fingerprints(site.Tree, manifest.Directories) {
		// A copied directory that the hook has changed is the hook's to update. Its original no longer matters.
		if now != asCopied[i] && !provision.OriginalMatters(p.Workspace, now.Path) {
			site.Dirs[i].Digest = ""
		}
	}
	// Copied files may hold secrets, so a waiting tree has none. Setup copies them into each worktree.
	for _, copied := range copies {
		if err := disk.RemoveWithEmptyParents(site.Tree, copied.Path); err != nil {
			return err
		}
	}
	return own.Writer(p.GitConfig).RefreshIndex(ctx)
}

// survey lists the installed files, and finds those that mention the tree's path.
func (p Pool) survey(ctx context.Context, site *preparedSpare) error {
	if err := p.describe(ctx, site); err != nil {
		return err
	}
	written, err := p.gitIn(site).ReadOnly().Status(ctx)
	if err != nil {
		return err
	}
	site.NotInMain = p.notInMain(written.Ignored)
	site.Size = disk.Usage(site.Tree)
	if site.Mentions, err = relocate.Find(ctx, site.Tree, site.Roots, filepath.Base(site.Tree)); err != nil {
		return err
	}
	return installed.Scan(ctx, p.treeOf(site), site.ID, site.Roots)
}

// runHook runs prepare for pool.timeout at most, and ends the processes that it leaves in the tree.
func (p Pool) runHook(
	ctx context.Context, top string, copies []store.Copy, log *os.File, output io.Writer,
) (*store.Prepared, error) {
	shown, err := os.Open(log.Name())
	if err != nil {
		return nil, err
	}
	defer shown.Close()
	defer relay(shown, output)
	defer every(func() { relay(shown, output) })()
	mark := store.HeldLocks()
	timeout := time.Duration(p.Settings.Pool.Timeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	prepared, err := provision.Prepare(limited, p.Workspace, top, nil, copies, log)
	// A build daemon that stayed here would follow the tree into a worktree, and keep that in use.
	proc.Stop(func() []proc.ID {
		if err != nil { // a hook that has failed leaves no process anywhere
			return proc.Marked(mark)
		}
		return workingIn(top, proc.Marked(mark))
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the prepare hook was still running after pool.timeout, %s", timeout)
	}
	return prepared, err
}

// workingIn returns those of the processes whose working directory lies in the tree at top.
func workingIn(top string, processes []proc.ID) (ids []proc.ID) {
	table, _ := proc.Scan()
	for _, process := range table.Working(top) {
		if slices.Contains(processes, process.ID()) {
			ids = append(ids, process.ID())
		}
	}
	return ids
}

// checkUntouched fails if the hook has moved HEAD, or changed a tracked or copied file. A claim would lose that change.
func (p Pool) checkUntouched(ctx context.Context, site *preparedSpare, copies []store.Copy) error {
	own := p.gitIn(site)
	head, err := own.ResolveCommit(ctx, "HEAD")
	if err != nil || head != site.Commit {
		return cmp.Or(err, errors.New("the prepare hook moved HEAD"))
	}
	edited, _, err := uncommitted(ctx, own, head)
	for _, copied := range copies {
		if digest, _ := disk.Digest(filepath.Join(own.WorkTree, copied.Path)); digest != copied.Digest {
			edited = append(edited, copied.Path)
		}
	}
	if len(edited) > 0 {
		return fmt.Errorf("the prepare hook changed tracked or copied files: %s", phrase.Few(edited))
	}
	return err
}

// uncommitted lists the tracked files that differ from HEAD, and the untracked files.
// It includes the edits that git status hides.
func uncommitted(ctx context.Context, g gitcmd.Git, head string) (edited, untracked []string, err error) {
	c := capture.Checkout{Git: g.ReadOnly(), Head: gitdir.Head{Commit: head}}
	marks, err := c.Marks(ctx)
	if err != nil {
		return nil, nil, err
	}
	changes, statusErr := c.Uncommitted(ctx)
	hidden, hiddenErr := c.HiddenEdits(ctx, marks)
	return slices.Concat(changes.Modified, hidden), changes.Untracked, errors.Join(statusErr, hiddenErr)
}

// notInMain returns the ignored files that the main checkout lacks, if setup copies anything from there.
func (p Pool) notInMain(ignored []string) (files []string) {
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
