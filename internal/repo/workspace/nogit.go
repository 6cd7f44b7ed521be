package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// projectWithoutGit finds the top of the project around cwd, and its store under XDG_STATE_HOME.
func projectWithoutGit(cwd string) (string, store.Store) {
	states := store.Home()
	// A worktree that a hook made looks like a project of its own, so search the records first.
	known, _ := os.ReadDir(states)
	for _, entry := range known {
		candidate := store.Store{Dir: filepath.Join(states, entry.Name())}
		records, _, _ := candidate.Worktrees().All()
		if slices.ContainsFunc(records, func(r *store.Record) bool { return disk.Within(r.Path, cwd) }) {
			return gitdir.Line(candidate.Dir, mainFile), candidate
		}
	}
	top := cwd
	for dir := cwd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		marks := func(name string) bool { return disk.Exists(filepath.Join(dir, name)) }
		if slices.ContainsFunc([]string{config.CommittedFile, ".hg", ".jj", ".sl", ".svn"}, marks) {
			top = dir
			break
		}
	}
	return top, store.Store{Dir: filepath.Join(states, disk.TextDigest(top)[:16])}
}
