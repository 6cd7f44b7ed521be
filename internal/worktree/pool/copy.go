package pool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// copyInstalled gives a checkout exactly the template's installed files, and makes them name that checkout.
// It writes only those that the checkout's own listing does not prove to be there.
func (p Pool) copyInstalled(ctx context.Context, t *Template, to installed.Tree) error {
	if err := installed.Refill(ctx, p.TemplateTree(t), to); err != nil {
		return err
	}
	if err := gitdir.CopyModules(ctx, p.TemplateGitDir(t), to.GitDir); err != nil {
		return err
	}
	if err := rewritePath(ctx, t.Mentions, t.builtAt(), to); err != nil {
		return err
	}
	return provision.RelinkSubmodules(ctx, gitcmd.Checkout(to.Top, to.GitDir), t.builtAt(), p.TemplateGitDir(t))
}

// rewritePath replaces another checkout's path in a tree's installed files. Between neighbours only the last name
// changes, which works however a file spells the rest.
func rewritePath(ctx context.Context, mentions relocate.Mentions, from string, to installed.Tree) error {
	if filepath.Dir(from) == filepath.Dir(to.Top) {
		return installed.Relocate(to, mentions, filepath.Base(from), filepath.Base(to.Top))
	}
	if err := installed.Relocate(to, mentions, from, to.Top); err != nil {
		return err
	}
	found, err := relocate.Find(ctx, to.Top, slices.Concat(mentions.Files, mentions.Links), filepath.Base(from))
	if left := slices.Concat(found.Files, found.Links); len(left) > 0 {
		return fmt.Errorf("%s spells the path %s in a way that cannot be rewritten", left[0], from)
	}
	return err
}

// isAsInstalled reports whether a tree's installed files are provably untouched.
// A submodule's .git file does not count, since it is rewritten for each checkout.
func (p Pool) isAsInstalled(ctx context.Context, tree installed.Tree) bool {
	difference, err := installed.Compare(ctx, tree)
	if err := p.noteStoreEdit(difference.Edited); err != nil {
		p.Warn("%v", err)
	}
	difference.Changed = slices.DeleteFunc(difference.Changed, func(file string) bool { return filepath.Base(file) == ".git" })
	return err == nil && difference.Empty()
}

// intactTemplates has the ids of the templates that one pass of housekeeping has found untouched.
// Comparing a template takes time for each installed file, so a pass does it once.
type intactTemplates map[string]bool

func (known intactTemplates) prove(ctx context.Context, p Pool, t *Template) bool {
	if !known[t.ID] {
		known[t.ID] = p.isAsInstalled(ctx, p.TemplateTree(t))
	}
	return known[t.ID]
}

// Uninstall discards the installed files that a worktree got from a spare, if nobody has touched them.
// It reports whether it did so.
func (p Pool) Uninstall(ctx context.Context, prepared *store.Prepared, top, gitDir string) (bool, error) {
	listed := installed.Describe(gitDir)
	if listed == nil || !p.isAsInstalled(ctx, installed.Tree{Top: top, GitDir: gitDir}) {
		return false, nil
	}
	for _, root := range listed.Roots {
		if err := store.Discard(p.root, filepath.Join(top, root)); err != nil {
			return false, err
		}
	}
	return true, errors.Join(installed.Forget(gitDir), gitdir.DropModules(gitDir), UnlinkSpare(prepared))
}

// whileAside runs do without some paths of a checkout, and without the directories that only they were in.
func whileAside(top string, paths []string, do func() error) (err error) {
	scratch := store.ScratchFor(top, store.NewID())
	var moved []string
	defer func() {
		var stuck error
		for _, path := range moved {
			stuck = errors.Join(stuck, disk.Move(filepath.Join(scratch, path), filepath.Join(top, path)))
		}
		if err = errors.Join(err, stuck); stuck == nil {
			err = errors.Join(err, disk.RemoveTree(scratch))
		}
	}()
	for _, path := range paths {
		if err := disk.Move(filepath.Join(top, path), filepath.Join(scratch, path)); err != nil {
			return err
		}
		moved = append(moved, path)
		if err := disk.RemoveWithEmptyParents(top, path); err != nil {
			return err
		}
	}
	return do()
}

// amongInstalled returns those of the paths that lie in an installation's directories.
func (made *installation) amongInstalled(paths []string) []string {
	roots := lists.NewPaths(made.Roots)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !roots.Holds(path) })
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
		if err := disk.Copy(ctx, filepath.Join(left.GitDir, checkout.IndexFile), gitdir.Index(own.GitDir)); err != nil {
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

// replaceEmpty puts a tree in the place of a checkout that has nothing but its .git file.
func replaceEmpty(empty, tree string) error {
	if err := os.Rename(filepath.Join(empty, ".git"), filepath.Join(tree, ".git")); err != nil {
		return err
	}
	if err := os.Remove(empty); err != nil {
		return err
	}
	return os.Rename(tree, empty)
}
