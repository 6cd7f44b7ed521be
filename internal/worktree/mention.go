package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// lockfiles mark the projects whose dependencies init knows how to install.
var lockfiles = []string{
	"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb",
	"uv.lock", "poetry.lock", "Pipfile.lock", "Cargo.lock", "Gemfile.lock", "composer.lock",
}

// mentionInit tells the user of init, once in a clone, if a project without settings seems to need some.
// The note is for a person, so it is no part of a command's result.
func mentionInit(ctx context.Context, w *workspace.Workspace) {
	marker := w.Store.Path("warned", "init")
	if w.Main == "" || !w.InGit() || w.Notify == nil || disk.Exists(marker) || hasSettings(w) {
		return
	}
	inMain := func(name string) bool { return disk.Exists(filepath.Join(w.Main, name)) }
	const advice = "; 'git agent-wt init' sets that up"
	if at := slices.IndexFunc(lockfiles, inMain); at >= 0 {
		w.Notify(false, "new worktrees do not get the dependencies in "+lockfiles[at]+advice)
	} else if inMain(".env") && !inMain(".worktreeinclude") {
		main := gitcmd.Checkout(w.Main, w.Repo.CommonDir).ReadOnly()
		if ignored, _ := main.CheckIgnore(ctx, []string{".env"}); len(ignored) > 0 { // only advice depends on it
			w.Notify(false, "new worktrees do not get a copy of .env"+advice)
		}
	} else {
		return
	}
	_ = disk.Touch(marker) // without it, the note comes again
}

func hasSettings(w *workspace.Workspace) bool {
	hooks := w.Settings.Hooks
	return len(w.Settings.Setup.Copy)+len(hooks.Prepare)+len(hooks.PostCreate) > 0 ||
		disk.Exists(filepath.Join(w.Main, config.CommittedFile)) || disk.Exists(w.Store.Path("config.toml"))
}
