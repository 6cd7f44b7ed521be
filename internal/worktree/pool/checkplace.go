package pool

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// CheckPath returns where the check's checkout stands. That is beside the worktrees, unless they are inside the main
// checkout: tools search parent directories, and would find the main checkout's packages and settings.
func CheckPath(w *workspace.Workspace) string {
	isUsable := func(dir string) bool {
		return !disk.Within(w.Main, dir) && !checkCheckout(w, filepath.Join(dir, store.CheckName)).isAnothers()
	}
	if root := w.Root(); isUsable(root) {
		return filepath.Join(root, store.CheckName)
	}
	beside := disk.Canonical(w.RepoDir() + ".agent-wt")
	if isUsable(beside) && disk.Writable(disk.Nearest(beside)) && !workspace.InsideCheckout(filepath.Dir(beside)) {
		return filepath.Join(beside, store.CheckName)
	}
	cache := filepath.Join(disk.XDG("XDG_CACHE_HOME", ".cache"), "git-agent-wt", disk.TextDigest(w.Repo.CommonDir)[:16])
	return filepath.Join(disk.Canonical(cache), store.CheckName)
}

func checkCheckout(w *workspace.Workspace, top string) Temporary {
	return Temporary{Git: gitcmd.Checkout(top, w.Store.Path(checkKey+".git")), w: w}
}

// isLinked reports whether the tree's .git file names our git dir.
func (t Temporary) isLinked() bool {
	gitDir, _ := gitdir.Of(t.WorkTree)
	return gitDir == t.GitDir
}

// isAnothers reports whether the place holds a worktree that is older than the reserved name,
// or the check of another repository that shares the root.
func (t Temporary) isAnothers() bool {
	if disk.Exists(t.w.Store.Worktrees().File(store.CheckName)) && filepath.Dir(t.WorkTree) == t.w.Root() {
		return true
	}
	gitDir, err := gitdir.Of(t.WorkTree)
	return err == nil && gitDir != t.GitDir && !disk.Within(t.WorkTree, gitDir) && disk.Exists(gitDir)
}

// withEarlierPlaces returns the check's checkout, and the same checkout where it stood before. last may be nil.
func (t Temporary) withEarlierPlaces(last *checkState) []Temporary {
	places := []Temporary{t, NewTemporary(t.w, checkKey)} // releases had it at .check
	if last != nil && last.Path != "" && checkCheckout(t.w, last.Path).isLinked() {
		places = append(places, checkCheckout(t.w, last.Path))
	}
	return places
}

// removeForCheck removes the check's checkout, here and where it stood before. last may be nil.
func (t Temporary) removeForCheck(last *checkState) (err error) {
	for _, place := range t.withEarlierPlaces(last) {
		err = errors.Join(err, place.Remove())
		if dir := filepath.Dir(place.WorkTree); dir != t.w.Root() && store.RootID(dir) == "" {
			err = errors.Join(err, disk.RemoveTree(filepath.Join(dir, store.StoreDir)))
			_ = os.Remove(dir) // it stays if it holds anything else
		}
	}
	return err
}
