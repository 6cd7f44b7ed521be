package doctor

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// examineStores reports installed files that were edited in place, and so in a package manager's store as well.
func examineStores(ctx context.Context, w *workspace.Workspace) []Finding {
	edited := pool.StoreEdits(ctx, w)
	if len(edited) == 0 {
		return nil
	}
	var paths, caches []string
	for _, file := range edited {
		paths = append(paths, file.Path)
		caches = append(caches, cacheOf(w, file.Path))
	}
	return []Finding{{
		Code: "store-edited", Name: "installed files",
		Detail: "an edit in place has changed the package manager's own copy, and every install that links to it: " + phrase.Few(lists.Sorted(paths)),
		Remedy: "install again, once you have cleaned " + strings.Join(lists.Sorted(caches), " and "),
		fix:    func() error { return pool.InstallWithout(ctx, w, edited) },
	}}
}

// cacheOf names the cache from which an installed file was linked, and the command that cleans it.
func cacheOf(w *workspace.Workspace, path string) string {
	uses := func(lockFile string) bool { return disk.Exists(filepath.Join(w.RepoDir(), lockFile)) }
	isPackage := strings.Contains(path, "node_modules/")
	switch {
	case strings.Contains(path, "/site-packages/"):
		return "uv's cache ('uv cache clean')"
	case strings.Contains(path, "node_modules/.pnpm/"), isPackage && uses("pnpm-lock.yaml"):
		return "pnpm's store ('pnpm install --force')"
	case isPackage && (uses("bun.lock") || uses("bun.lockb")):
		return "Bun's cache ('bun pm cache rm')"
	}
	return "the package manager's cache"
}
