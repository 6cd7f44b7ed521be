package pool

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
	"github.com/agent-wt/git-agent-wt/setup"
)

// Temporary is a checkout for our own use, with setup's files. Git does not list it as a worktree, so it may be on a
// branch that the user has checked out. The caller holds a lock that covers its name.
type Temporary struct {
	gitcmd.Git
	w *workspace.Workspace
}

// NewTemporary returns the temporary checkout of that name. It creates nothing yet.
func NewTemporary(w *workspace.Workspace, name string) Temporary {
	// It lies beside the worktrees, so that relative links mean the same. No worktree's name starts with a dot.
	return Temporary{gitcmd.Checkout(filepath.Join(w.Root(), "."+name), w.Store.Path(name+".git")), w}
}

// CheckOut makes the checkout afresh, detached at a commit. It returns what setup has placed there.
func (t Temporary) CheckOut(ctx context.Context, commit string) (setup.Manifest, error) {
	if err := t.Remove(); err != nil {
		return setup.Manifest{}, err
	}
	if err := t.register(ctx, commit, nil); err != nil {
		return setup.Manifest{}, err
	}
	if err := t.writeFiles(ctx, commit); err != nil {
		return setup.Manifest{}, err
	}
	return provision.PlaceFiles(ctx, t.w, t.tree(commit))
}

// writeFiles gives a checkout that has just been registered its tracked files.
func (t Temporary) writeFiles(ctx context.Context, commit string) error {
	return checkout.Write(ctx, t.Writer(t.w.GitConfig), commit, t.w.Recipe(nil), Of(t.w).cloneSources(), nil)
}

// InstallStaged gives a new checkout what prepare makes for the files in its index, such as those of a merge.
// It leaves HEAD detached at a commit of those files. placed is the result of CheckOut.
func (t Temporary) InstallStaged(ctx context.Context, placed setup.Manifest, output io.Writer) error {
	staged, err := t.detachAtIndex(ctx)
	if err != nil {
		return err
	}
	to := Bare{Path: t.WorkTree, GitDir: t.GitDir, Recipe: t.w.Recipe(nil), Manifest: placed, isHelper: true}
	claimed, err := Of(t.w).Install(ctx, to, output)
	if err != nil || claimed.Prepared != nil {
		return err
	}
	_, hookErr := Of(t.w).PrepareInPlace(ctx, t.WorkTree, nil, nil, output)
	// Undo the hook's edits to tracked files, which must not reach a commit.
	if err := t.Writer(t.w.GitConfig).CheckOut(ctx, staged, nil); err != nil {
		return err
	}
	return hookErr
}

// detachAtIndex commits the index on top of HEAD. It runs no hook, moves no branch, and does not end a merge.
func (t Temporary) detachAtIndex(ctx context.Context) (string, error) {
	tree, err := t.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	commit, err := t.CommitTree(ctx, gitcmd.NewCommit{Tree: tree, Parents: []string{"HEAD"}, Message: "Staged files"})
	if err != nil {
		return "", err
	}
	return commit, t.DetachHead(ctx, commit)
}

// id names the checkout among our worktrees, whose ids are random.
func (t Temporary) id() string { return filepath.Base(t.GitDir) }

// tree describes the checkout to package provision.
func (t Temporary) tree(commit string) provision.Tree {
	scratch := store.ScratchFor(t.WorkTree, t.id())
	return provision.Tree{Path: t.WorkTree, GitDir: t.GitDir, Commit: commit, Scratch: scratch}
}

// installedTree describes the checkout to package installed.
func (t Temporary) installedTree() installed.Tree {
	return installed.Tree{Top: t.WorkTree, GitDir: t.GitDir}
}

// Remove discards the checkout, or whatever a killed command left of it.
func (t Temporary) Remove() error {
	if disk.Exists(t.WorkTree) {
		t.StopMonitor(context.Background())
		t.w.RequestHousekeeping()
	}
	return errors.Join(
		store.Discard(t.w.Root(), t.WorkTree),
		disk.RemoveTree(t.GitDir),
		disk.RemoveTree(t.tree("").Scratch),
	)
}

// register makes the checkout's git dir and an empty tree.
func (t Temporary) register(ctx context.Context, commit string, sparse []string) error {
	if err := t.w.MakeRoot(ctx, t.w.Root()); err != nil {
		return err
	}
	if err := os.Mkdir(t.WorkTree, 0o777); err != nil {
		return err
	}
	if err := gitdir.InitLinked(t.GitDir, "../..", commit); err != nil {
		return err
	}
	if err := gitdir.PointTo(t.WorkTree, t.GitDir); err != nil {
		return err
	}
	if gitdir.Reftable(t.w.Repo.CommonDir) {
		if err := gitdir.InitReftable(t.GitDir); err != nil {
			return err
		}
		if err := t.DetachHead(ctx, commit); err != nil {
			return err
		}
	}
	tree := t.tree(commit)
	tree.Sparse = sparse
	return provision.Configure(ctx, t.w, tree)
}
