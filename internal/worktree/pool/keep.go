package pool

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// keeps reports whether pool.keep names a directory.
func keeps(w *workspace.Workspace, dir string) bool {
	matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, dir) }
	return slices.ContainsFunc(w.Settings.Pool.Keep, matches)
}

// keptDirs returns the pool.keep directories that the next occupant may have. It returns none if the last occupant
// added or deleted a source, since output built from the old sources would pass for up to date.
func keptDirs(w *workspace.Workspace, entry *trash.Entry, difference checkout.Difference) []string {
	removal := entry.Worktree.Removal
	if len(w.Settings.Pool.Keep) == 0 || entry.Worktree.PR != 0 || len(difference.Deleted) > 0 {
		return nil
	}
	ignored := map[string]bool{}
	for _, path := range removal.Ignored {
		ignored[strings.TrimSuffix(path, "/")] = true
	}
	var kept []string
	for _, path := range difference.Added {
		if !ignored[path] && !onlyIgnored(entry.Tree(), path, ignored) {
			return nil
		}
		if slices.Contains(removal.Disposable, path) && keeps(w, path) {
			kept = append(kept, path)
		}
	}
	return kept
}

// onlyIgnored reports whether path is a directory, such as .claude, with nothing but ignored things in it.
func onlyIgnored(top, path string, ignored map[string]bool) bool {
	entries, err := os.ReadDir(filepath.Join(top, path))
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		child := path + "/" + entry.Name()
		return !ignored[child] && (!entry.IsDir() || !onlyIgnored(top, child, ignored))
	})
}

// filterKept discards the kept directories that may not stay, and returns the others.
func (p Pool) filterKept(to Destination, dirs []string, stays func(string) bool) (kept []string, err error) {
	for _, dir := range dirs {
		if stays(dir) {
			kept = append(kept, dir)
		} else if err := store.Discard(p.root, filepath.Join(to.Path, dir)); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// hasPlaceFor reports whether the commit has dir's parent, and tracks nothing at dir.
func hasPlaceFor(ctx context.Context, c gitcmd.Git, commit, dir string) bool {
	parent := path.Dir(dir)
	if parent == "." {
		parent = ""
	}
	names, err := c.TreeNames(ctx, commit, parent)
	return err == nil && !slices.Contains(names, path.Base(dir))
}
