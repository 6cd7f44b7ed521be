package hooks

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
)

// InTree returns core.hooksPath when it resolves inside each checkout, or "".
// The setting is shared by all worktrees, so it is never written.
func InTree(config git.Config) string {
	dir := path.Clean(config.Get("core.hookspath"))
	if dir == "." || !filepath.IsLocal(dir) || !gitcmd.IsRelativePath(dir) || strings.HasPrefix(dir+"/", ".git/") {
		return ""
	}
	return dir
}

// OutOfTree returns the main checkout's hooks directory when core.hooksPath is
// relative and would miss it from a worktree, as .git/hooks and ../hooks do, or "".
func OutOfTree(config git.Config, main string) string {
	dir := config.Get("core.hookspath")
	if main == "" || !gitcmd.IsRelativePath(dir) || InTree(config) != "" || path.Clean(dir) == "." {
		return ""
	}
	return filepath.Join(main, dir)
}
