package pool

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
	"github.com/agent-wt/git-agent-wt/setup"
)

// Bare is a checkout in which setup has just placed its files, and nothing is installed.
type Bare struct {
	Path, GitDir string
	Recipe       *checkout.Recipe
	// Manifest is what setup placed. Its directories, links and submodules give way to the ones that prepare saw.
	Manifest setup.Manifest
	// caches are untracked paths that stay as they are.
	caches []string
	// isHelper marks a checkout for our own use. It may have a template built even when no spares are wanted,
	// and it takes no spare away from add.
	isHelper bool
}

// installing is one call of Install.
type installing struct {
	Pool
	to     Bare
	wanted need
	// uncommitted are the files in which the checkout differs from its commit.
	uncommitted []provision.Change
	// placed has a fingerprint of each path that may be replaced.
	placed []store.Copy
}

// Install gives a checkout the files of a fresh install, by copying them from a template. If no template serves,
// it first builds one, or waits for the one that is being built. The result is zero if that is not possible,
// and the caller then runs prepare in the checkout.
func (p Pool) Install(ctx context.Context, to Bare, output io.Writer) (Claimed, error) {
	if to.Recipe == nil {
		return Claimed{}, nil
	}
	if len(to.Recipe.Sparse) == 0 { // a template fits only if it has the patterns that the checkout has inherited
		recipe := *to.Recipe
		recipe.Inherited = p.PatternsIn(to.GitDir)
		to.Recipe = &recipe
	}
	g := gitcmd.Checkout(to.Path, to.GitDir)
	head, err := g.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return Claimed{}, err
	}
	in := installing{Pool: p, to: to, wanted: p.needAt(ctx, head, to.Recipe)}
	in.wanted.placed = placedBy(to.Path, to.Manifest)
	in.placed = provision.Fingerprints(to.Path, slices.Concat(to.Manifest.Directories, to.Manifest.Submodules))
	if !to.isHelper {
		edited, untracked, err := uncommitted(ctx, g, head)
		if err != nil {
			return Claimed{}, err
		}
		in.uncommitted = changesOf(to.Path, edited, untracked)
	}
	t, planned := p.templateFor(ctx, in.wanted)
	if t != nil {
		claimed, err := in.copy(ctx, t, planned)
		if claimed.Prepared != nil || err != nil || p.isCurrent(p.Template(t.ID)) {
			return claimed, err
		}
		// The template was unsound, so copy has placed setup's files again.
		in.placed = provision.Fingerprints(to.Path, pathsOf(in.placed))
	}
	if !p.outlasts(&installation{}, in.uncommitted) {
		return Claimed{}, nil
	}
	claimed, err := in.waitAndCopy(ctx, output)
	claimed.Waited = true
	return claimed, err
}

// changesOf describes a checkout's uncommitted files. Each counts as added, since an edited file may be
// a new one that was staged.
func changesOf(top string, edited, untracked []string) (changes []provision.Change) {
	for _, file := range slices.Concat(edited, untracked) {
		isGone := !disk.Exists(filepath.Join(top, file))
		changes = append(changes, provision.Change{Path: file, Added: true, Removed: isGone})
	}
	return changes
}

func placedBy(top string, manifest setup.Manifest) *placed {
	return &placed{copies: provision.AddCopies(nil, top, manifest.Files), dirs: manifest.Directories}
}

// waitAndCopy takes its turn to run prepare, which another command may have done by then.
func (in installing) waitAndCopy(ctx context.Context, output io.Writer) (Claimed, error) {
	unlock, err := in.takeTurn(ctx, &in.wanted, output)
	if err != nil {
		return Claimed{}, err
	}
	defer unlock()
	t, planned := in.templateFor(ctx, in.wanted)
	if t == nil && in.mayBuild() {
		err := in.install(ctx, in.wanted, false, output)
		if errors.Is(err, errUnusable) {
			in.Note("%v; it runs again in %s", err, in.to.Path)
			return Claimed{}, nil
		}
		if err != nil {
			return Claimed{}, err
		}
		t, planned = in.templateFor(ctx, in.wanted)
	}
	if t == nil {
		return in.takeFromSpare(ctx)
	}
	unlock()
	return in.copy(ctx, t, planned)
}

// mayBuild reports whether a new template is wanted, and is likely to come about.
func (in installing) mayBuild() bool {
	return (in.to.isHelper || in.PreparesAhead()) && in.recentFailure() == nil && !disk.Exists(in.noCopiesFile())
}
