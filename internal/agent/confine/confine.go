// Package confine keeps an agent's writes out of the other checkouts.
//
// It protects files from accidents. Git's refs stay writable, since a commit needs them.
package confine

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Redirect reports whether a path lies in a checkout other than wt. If so, it returns the same file's path in wt.
func Redirect(w *workspace.Workspace, wt workspace.Worktree, path string) (own string, isOutside bool) {
	path = disk.Canonical(path)
	if target, err := os.Readlink(path); err == nil { // a write follows a link that leads to no file yet
		path = disk.Canonical(disk.From(filepath.Dir(path), target))
	}
	var innermost string
	for _, top := range append(checkouts(w), wt.Path) {
		if disk.Holds(top, path) && len(top) > len(innermost) {
			innermost = top
		}
	}
	isGitsOwn := disk.Holds(w.Repo.CommonDir, path) && !disk.Within(w.Repo.CommonDir, innermost)
	if innermost == "" || innermost == wt.Path || isGitsOwn {
		return "", false
	}
	const separator = string(filepath.Separator)
	below := strings.Split(path, separator)[strings.Count(innermost, separator)+1:]
	if innermost == w.Main && w.Settings.Setup.Links(strings.Join(below, "/")) {
		return "", false
	}
	return filepath.Join(wt.Path, filepath.Join(below...)), true
}

func checkouts(w *workspace.Workspace) []string {
	return lists.Distinct(append([]string{w.Main}, gitdir.LinkedTops(w.Repo.CommonDir)...)...)
}
