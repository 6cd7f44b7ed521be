package provision

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// RelinkSubmodules rewrites both pointers of each submodule, after a checkout or its git dir has moved.
func RelinkSubmodules(ctx context.Context, g gitcmd.Git, oldTop, oldGitDir string) error {
	if oldTop == g.WorkTree && oldGitDir == g.GitDir {
		return nil
	}
	for _, module := range gitdir.Modules(g.GitDir) {
		config := gitcmd.Git{Dir: g.Dir}.ConfigAt(gitdir.ConfigFile(module))
		configured, _ := config.Get(ctx, "core.worktree")
		was := disk.From(oldGitDir+strings.TrimPrefix(module, g.GitDir), configured)
		if configured == "" || !disk.Within(oldTop, was) {
			continue
		}
		top := g.WorkTree + strings.TrimPrefix(was, oldTop)
		down, downErr := filepath.Rel(module, top)
		up, upErr := filepath.Rel(top, module)
		if err := errors.Join(downErr, upErr); err != nil {
			return err
		}
		if pointer := filepath.Join(top, ".git"); disk.Exists(pointer) && !disk.IsDir(pointer) {
			if err := gitdir.PointTo(top, up); err != nil {
				return err
			}
		}
		if err := config.Set(ctx, "core.worktree", filepath.ToSlash(down)); err != nil {
			return err
		}
	}
	return nil
}
