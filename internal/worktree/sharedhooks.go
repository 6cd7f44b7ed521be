package worktree

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// SharedHooksNaming lists the git hooks of the whole repository that depend on a path below dir.
func SharedHooksNaming(w *workspace.Workspace, dir string) (naming []string) {
	if !w.InGit() {
		return nil
	}
	hooksDir := gitcmd.HooksDir(w.Repo, w.GitConfig, w.RepoDir())
	if disk.Within(dir, hooksDir) {
		return []string{"core.hooksPath"}
	}
	entries, _ := os.ReadDir(hooksDir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".sample") {
			continue
		}
		file := filepath.Join(hooksDir, entry.Name())
		text, _ := disk.ReadLimited(file) // a compiled hook is too large, and names no interpreter
		if bytes.Contains(text, []byte(dir+"/")) || disk.Within(dir, disk.Canonical(file)) {
			naming = append(naming, entry.Name())
		}
	}
	return naming
}

// ReinstallHooks is the advice for the hooks that SharedHooksNaming lists.
const ReinstallHooks = "run your hook manager's install in the main checkout, and take it out of the worktrees' setup"
