package pool

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
)

// leaveOutInstall takes the untouched installed files out of a removed tree's residue, and returns the install that
// can give them back. It returns nil, and the difference as it was, unless an intact template has those files.
func (p Pool) leaveOutInstall(
	ctx context.Context, entry *trash.Entry, difference checkout.Difference, intact intactTemplates,
) (*trash.Install, checkout.Difference) {
	tree := installed.Tree{Top: entry.Tree(), GitDir: p.Trash().GitDir(entry.ID())}
	listed, prepared := installed.Describe(tree.GitDir), entry.Worktree.Prepared
	// A template is kept only for an entry whose record names it.
	if listed == nil || prepared == nil || prepared.Template != listed.Origin {
		return nil, difference
	}
	own, err := installed.Compare(ctx, tree)
	if err != nil {
		return nil, difference
	}
	if err := p.noteStoreEdit(own.Edited); err != nil {
		p.Warn("%v", err)
	}
	t := p.Template(listed.Origin)
	if t == nil || !intact.prove(ctx, p, t) {
		return nil, difference
	}
	added, whollyChanged := lists.Set(difference.Added), lists.Set(own.Changed)
	install := &trash.Install{Template: t.ID, Names: listed.Names}
	for _, root := range listed.Roots {
		if added[root] && !whollyChanged[root] && canLeaveOut(tree.Top, root) {
			install.Roots = append(install.Roots, root)
		}
	}
	isOutside := func(path string) bool { return !install.Holds(path) }
	written := slices.DeleteFunc(slices.Concat(own.Added, own.Changed), isOutside)
	difference.Residue = slices.Concat(lists.Except(difference.Residue, install.Roots), written)
	difference.Deleted = slices.Concat(difference.Deleted, slices.DeleteFunc(own.Deleted, isOutside))
	return install, difference
}

// canLeaveOut reports whether the trash may do without an installed path. It keeps setup's links and the files of
// submodules, which prepare would not make again, and a name that a record cannot spell.
func canLeaveOut(top, root string) bool {
	for dir := path.Dir(root); dir != "."; dir = path.Dir(dir) {
		if disk.Exists(filepath.Join(top, dir, ".git")) {
			return false
		}
	}
	info, err := os.Lstat(filepath.Join(top, root))
	return err == nil && info.Mode().Type() != fs.ModeSymlink && utf8.ValidString(root)
}

// canRefill reports whether a leftover has no tracked file among its installed ones. A refill would delete that file.
func canRefill(left leftover, install *trash.Install) bool {
	listed := installed.Describe(left.GitDir)
	if listed == nil {
		return false
	}
	others := &trash.Install{Roots: lists.Except(listed.Roots, install.Roots)}
	return !anyExists(left.Tree, others.Roots) && !slices.ContainsFunc(left.Stale, others.Holds)
}

// wantsPrepared reports whether a removed tree that was copied from a template may become a prepared spare again.
func (p Pool) wantsPrepared(prepared *store.Prepared) bool {
	if prepared == nil || !p.PreparesAhead() || len(p.allPrepared()) >= p.capacity() {
		return false
	}
	t := p.Template(prepared.Template)
	return p.isCurrent(t) && t.Recipe.Equal(p.WorktreeRecipe(p.Settings.Setup.Sparse)) && p.affords(t.Size, 0)
}

// receivePrepared makes a prepared spare of a leftover that has only untouched files, tracked and installed.
func (p Pool) receivePrepared(ctx context.Context, left leftover, prepared *store.Prepared) error {
	t := p.Template(prepared.Template)
	if t == nil {
		return nil
	}
	planned, err := p.planProvisioned(ctx, t.Commit, left.Snapshot.Commit, t.Dirs)
	if err != nil || !p.outlasts(&t.installation, planned.changes()) {
		return nil // the template does not serve that commit, so the leftover is of no use
	}
	spare := p.newPrepared(t.installation)
	spare.Commit = left.Snapshot.Commit
	own := p.checkoutOf(spare)
	return p.fillPrepared(ctx, spare, func() error {
		if err := own.registerSpare(ctx, spare.Commit, spare.Recipe); err != nil {
			return err
		}
		if err := disk.Remove(gitdir.Index(own.GitDir)); err != nil {
			return err
		}
		if err := left.copyIndex(ctx, own.GitDir); err != nil {
			return err
		}
		if err := replaceEmpty(spare.Tree, left.Tree); err != nil {
			return err
		}
		if err := own.Writer(p.GitConfig).CheckOutFiles(ctx, left.Stale); err != nil {
			return err
		}
		if err := installed.Link(left.GitDir, own.GitDir); err != nil {
			return err
		}
		return p.copyInstalled(ctx, t, p.treeOf(spare))
	})
}
