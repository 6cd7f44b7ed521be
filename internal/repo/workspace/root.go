package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Root is the directory in which worktrees stand side by side.
func (w *Workspace) Root() string {
	anchor := w.RepoDir()
	if w.Main == "" && strings.HasPrefix(filepath.Base(anchor), ".") { // project/.bare, or project/.git
		anchor = filepath.Dir(anchor)
	}
	name := filepath.Base(anchor)
	if w.Main == "" {
		name = cmp.Or(strings.TrimSuffix(name, ".git"), name)
	}
	if w.Settings.Root != "" {
		return disk.Canonical(disk.From(anchor, disk.ExpandHome(strings.ReplaceAll(w.Settings.Root, "{repo}", name))))
	}
	parent := filepath.Dir(anchor)
	beside := filepath.Join(parent, name+".worktrees")
	inside := filepath.Join(anchor, ".worktrees")
	// Prefer a root beside the checkout, unless one inside already exists. A container may have had to use
	// the inner root, and its host must use the same.
	if disk.Exists(beside) || store.RootID(inside) == "" && parent != anchor && disk.Writable(parent) && disk.SameDevice(parent, anchor) {
		return disk.Canonical(beside)
	}
	return disk.Canonical(inside)
}

// CheckRoot fails for a root that cannot be used, and changes nothing.
func (w *Workspace) CheckRoot(root string) error {
	const advice = "set root to another directory in %s"
	local := w.Store.Path("config.toml")
	var problem string
	switch existing := disk.Nearest(root); {
	case !utf8.ValidString(root + w.Repo.CommonDir):
		problem = "has a name that is not UTF-8"
	case root == w.Main:
		problem = "is the main checkout itself"
	case w.Main != "" && disk.Within(w.Repo.CommonDir, root):
		problem = "lies inside the git dir"
	case w.enclosingWorktree(existing) != "":
		problem = "lies inside the worktree " + w.enclosingWorktree(existing)
	case !disk.IsDir(existing):
		return fault.New(fault.Failed, "cannot make worktrees in %s: %s is not a directory", root, existing).Try(advice, local)
	case !disk.Writable(existing):
		return fault.New(fault.Failed, "cannot make worktrees in %s: %s is not writable", root, existing).Try("make it writable, or "+advice, local)
	default:
		return nil
	}
	return fault.New(fault.BadConfig, "the root %s %s", root, problem).Try(advice, local)
}

func (w *Workspace) enclosingWorktree(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if gitdir.IsWorktreeOf(w.Repo.CommonDir, dir) {
			return dir
		}
	}
	return ""
}

// PrepareRoot makes the root, keeps it out of git status, and returns its token.
// The caller holds the repository lock.
func (w *Workspace) PrepareRoot(root string) (string, error) {
	if err := w.RememberMain(); err != nil {
		return "", err
	}
	inside := disk.Within(w.Main, root)
	if inside {
		if err := w.exclude(root); err != nil {
			return "", err
		}
	}
	if id := store.RootID(root); id != "" {
		return id, nil
	}
	fresh := !disk.Exists(root)
	if err := os.MkdirAll(filepath.Join(root, store.StoreDir), 0o777); err != nil {
		return "", err
	}
	disk.ExcludeFromBackups(filepath.Join(root, store.StoreDir))
	if inside || InsideCheckout(filepath.Dir(root)) {
		// Make the store a repository of its own. git clean then skips it, and git run in the trash cannot
		// find the enclosing checkout.
		err := gitdir.InitMinimal(filepath.Join(root, store.StoreDir, ".git"))
		if fresh && !inside { // a superproject's checkout, whose git dir is not ours to edit
			err = errors.Join(err, os.WriteFile(filepath.Join(root, ".gitignore"), []byte("*\n"), 0o666))
		}
		if err != nil {
			return "", err
		}
	}
	id := store.NewID()
	return id, disk.WriteAtomic(filepath.Join(root, store.StoreDir, "id"), []byte(id+"\n"))
}

func (w *Workspace) exclude(dir string) error {
	rel, err := filepath.Rel(w.Main, dir)
	if err != nil {
		return err
	}
	return gitdir.Exclude(w.Repo.CommonDir, gitdir.Pattern(rel)+"/")
}

// InsideCheckout reports whether dir lies in the checkout of any repository.
func InsideCheckout(dir string) bool {
	return disk.Exists(filepath.Join(dir, ".git")) || dir != filepath.Dir(dir) && InsideCheckout(filepath.Dir(dir))
}

// MakeRoot makes the root ahead of the first worktree.
func (w *Workspace) MakeRoot(ctx context.Context, root string) error {
	return w.Store.With(ctx, store.RepositoryLock, func() error {
		_, err := w.PrepareRoot(root)
		return err
	})
}
