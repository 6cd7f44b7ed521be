package pool

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// copyInstalled gives a checkout exactly the template's installed files, and makes them name that checkout.
// It writes only those that the checkout's own listing does not prove to be there.
func (p Pool) copyInstalled(ctx context.Context, t *Template, to installed.Tree) error {
	if err := installed.Refill(ctx, p.templateTree(t), to); err != nil {
		return err
	}
	if err := gitdir.CopyModules(ctx, p.templateGitDir(t), to.GitDir); err != nil {
		return err
	}
	if err := rewritePath(ctx, t.Mentions, t.builtAt(), to); err != nil {
		return err
	}
	return provision.RelinkSubmodules(ctx, gitcmd.Checkout(to.Top, to.GitDir), t.builtAt(), p.templateGitDir(t))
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
	isGitFile := func(file string) bool { return filepath.Base(file) == ".git" }
	difference.Changed = slices.DeleteFunc(difference.Changed, isGitFile)
	return err == nil && difference.Empty()
}

// intactTemplates has the ids of the templates that one pass of housekeeping has found untouched.
// Comparing a template takes time for each installed file, so a pass does it once.
type intactTemplates map[string]bool

func (known intactTemplates) prove(ctx context.Context, p Pool, t *Template) bool {
	if !known[t.ID] {
		known[t.ID] = p.isAsInstalled(ctx, p.templateTree(t))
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
	return true, errors.Join(forgetInstall(gitDir), UnlinkSpare(prepared))
}

// forgetInstall deletes what a git dir holds for the installed files: their listing, and the submodules' git dirs.
func forgetInstall(gitDir string) error {
	return errors.Join(installed.Forget(gitDir), gitdir.DropModules(gitDir))
}
