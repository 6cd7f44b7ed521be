package hooks

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
)

// InTree returns core.hooksPath if it names a directory inside each checkout, or "".
func InTree(config git.Config) string {
	dir := path.Clean(config.Get("core.hookspath"))
	if dir == "." || !filepath.IsLocal(dir) || !gitcmd.IsRelativePath(dir) || strings.HasPrefix(dir+"/", ".git/") {
		return ""
	}
	return dir
}

// OutOfTree returns the absolute hooks directory for a relative core.hooksPath that works only from the main
// checkout, such as .git/hooks or ../hooks. For any other setting it returns "".
func OutOfTree(config git.Config, main string) string {
	dir := config.Get("core.hookspath")
	if main == "" || !gitcmd.IsRelativePath(dir) || InTree(config) != "" || path.Clean(dir) == "." {
		return ""
	}
	return filepath.Join(main, dir)
}
