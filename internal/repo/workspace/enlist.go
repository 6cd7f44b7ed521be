package workspace

import (
	"cmp"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Enlist puts the repository on the user's list, once it has had a worktree or a task. It starts no process, and for
// a listed repository it reads one small file.
func (l *Location) Enlist() {
	if !l.Store.IsListed() && l.HasBeenUsed() {
		_ = l.Store.Enlist(l.Entry().Dir) // no command needs a writable home, and the next one tries again
	}
}

// HasBeenUsed reports whether the repository has had a worktree or a task of ours.
func (l *Location) HasBeenUsed() bool {
	return disk.Exists(l.Store.Worktrees().Dir()) || l.InGit() && disk.Exists(l.Store.Path("tasks"))
}

// Entry describes the repository as the user's list does. It names the git dir if only git could find the main
// checkout.
func (l *Location) Entry() *store.Repository {
	if !l.InGit() {
		return &store.Repository{Dir: l.projectTop, Store: l.Store.Dir}
	}
	return &store.Repository{Dir: cmp.Or(l.findMain(nil), l.Repo.CommonDir), Store: l.Store.Dir}
}
