package provision

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// privateRepo gives a checkout a git config and hooks of its own while prepare runs, so that a hook manager's
// install cannot change those of the repository. GIT_CONFIG would not do: managers write hooks as plain files.
type privateRepo struct {
	w           *workspace.Workspace
	top, gitDir string
}

// dir is the stand-in for the common dir. It lies in the git dir, so that what a kill leaves goes with the checkout.
func (r privateRepo) dir() string { return filepath.Join(r.gitDir, "agent-wt-private") }

func (r privateRepo) config() gitcmd.ConfigFile {
	return r.w.Git().ConfigAt(gitdir.ConfigFile(r.dir()))
}

// enter makes the stand-in, and points the checkout at it.
func (r privateRepo) enter(ctx context.Context) error {
	common := r.w.Repo.CommonDir
	if err := disk.RemoveTree(r.dir()); err != nil {
		return err
	}
	if err := gitdir.InitPrivate(ctx, r.dir(), common, filepath.Base(r.w.Store.Dir)); err != nil {
		return err
	}
	if err := r.anchorIncludes(ctx); err != nil {
		return err
	}
	if err := r.divertHooksPath(ctx); err != nil {
		return err
	}
	return gitdir.SetCommon(r.gitDir, r.dir())
}

// anchorIncludes keeps the copied config's relative includes working, which git resolves against the file's directory.
func (r privateRepo) anchorIncludes(ctx context.Context) error {
	for _, setting := range r.w.GitConfig {
		isInclude := setting.Key == "include.path" || strings.HasPrefix(setting.Key, "includeif.")
		if !isInclude || !gitcmd.IsRelativePath(setting.Value) {
			continue
		}
		if file := filepath.Join(r.w.Repo.CommonDir, setting.Value); disk.Exists(file) && !disk.Within(r.w.Repo.CommonDir, file) {
			if err := r.config().Add(ctx, setting.Key, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// divertHooksPath replaces a core.hooksPath that leads out of the tree, since a manager would install there.
func (r privateRepo) divertHooksPath(ctx context.Context) error {
	if r.w.GitConfig.Get("core.hookspath") == "" || hooks.InTree(r.w.GitConfig) != "" {
		return nil
	}
	if hooks.OutOfTree(r.w.GitConfig, r.w.Main) != "" { // Configure has given the checkout a value of its own
		if err := ownConfig(r.w, r.gitDir).Add(ctx, "core.hooksPath", gitdir.Hooks(r.dir())); err != nil {
			return err
		}
	}
	return r.config().Set(ctx, "core.hooksPath", gitdir.Hooks(r.dir()))
}

// leave points the checkout at the repository again, and keeps in the tree the hooks that were installed meanwhile.
func (r privateRepo) leave(ctx context.Context) error {
	if err := gitdir.SetCommon(r.gitDir, r.w.Repo.CommonDir); err != nil {
		return err
	}
	private := gitdir.Hooks(r.dir())
	if disk.Exists(gitdir.WorktreeConfigFile(r.gitDir)) {
		if err := ownConfig(r.w, r.gitDir).Unset(ctx, "core.hooksPath", private); err != nil {
			return err
		}
	}
	hooksPath, err := r.config().Get(ctx, "core.hooksPath")
	if err != nil {
		return err
	}
	if hooksPath == private || hooksPath == r.w.GitConfig.Get("core.hookspath") {
		hooksPath = ""
	}
	if disk.Within(r.top, hooksPath) { // the tree will move
		hooksPath = "." + hooksPath[len(r.top):]
	}
	err = keepHooks(ctx, r.top, private, hooksPath)
	return errors.Join(err, disk.RemoveTree(r.dir()))
}

// ownConfig is the config file of one checkout alone.
func ownConfig(w *workspace.Workspace, gitDir string) gitcmd.ConfigFile {
	return w.Git().ConfigAt(gitdir.WorktreeConfigFile(gitDir))
}
