package provision

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// The git hooks that prepare has installed are kept in the tree, so that they travel like any other installed file.
const (
	keptDir = ".agent-wt-prepared"
	// keptHooks is as deep as .git/hooks, so a hook that is a relative link leads to the same script.
	keptHooks = keptDir + "/hooks"
	// keptHooksPath holds the core.hooksPath that prepare has set, if it has set one.
	keptHooksPath = keptDir + "/hooks-path"
)

// dispatcher runs the repository's hook of its own name, or else the one that prepare has installed.
// It decides on each call, so a hook that is added to the repository later guards the worktree too.
const dispatcher = `#!/bin/sh
# Written by git agent-wt. It runs the repository's hook, or else the one that hooks.prepare installed in the worktree.
name=${0##*/}
shared=$(git config --type=path --get-all core.hooksPath | grep -v '` + gitdir.OwnHooksName + `$' | tail -n 1)
prepared=$(cat ` + keptHooksPath + ` 2>/dev/null)
for dir in "${shared:-$(git rev-parse --git-common-dir)/hooks}" "${prepared:-` + keptHooks + `}"; do
	if [ -x "$dir/$name" ]; then
		exec "$dir/$name" "$@"
	fi
done
`

// usualHooks always get a dispatcher. The hooks that git runs far more often get one only if they are in use.
var usualHooks = []string{
	"applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
	"commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "post-rewrite", "pre-auto-gc",
}

// keepHooks saves in the tree what prepare has installed: the hooks in dir, or another core.hooksPath.
func keepHooks(ctx context.Context, top, dir, hooksPath string) error {
	entries, _ := os.ReadDir(dir) // prepare may have deleted it
	if len(entries) == 0 && hooksPath == "" {
		return nil
	}
	kept := filepath.Join(top, keptDir)
	if err := disk.RemoveTree(kept); err != nil {
		return err
	}
	if err := disk.WriteAtomic(filepath.Join(kept, ".gitignore"), []byte("*\n")); err != nil {
		return err
	}
	if hooksPath != "" {
		return os.WriteFile(filepath.Join(top, keptHooksPath), []byte(hooksPath+"\n"), 0o666)
	}
	return disk.Copy(ctx, dir, filepath.Join(top, keptHooks))
}

// UseHooks makes the git hooks that prepare installed ahead of time guard the worktree at top, and no other checkout.
// Where the repository has a hook of the same name, that one runs. Call it again after a move.
func UseHooks(ctx context.Context, w *workspace.Workspace, top, gitDir string) error {
	if gitDir == "" || !disk.Exists(filepath.Join(top, keptDir)) {
		return nil
	}
	dir := filepath.Join(top, keptHooks)
	if hooksPath := gitdir.Line(top, keptHooksPath); hooksPath != "" {
		dir = disk.From(top, hooksPath)
	}
	prepared := hookNames(dir)
	shared := hookNames(gitcmd.HooksDir(w.Repo, w.GitConfig, top))
	if err := stopUsingHooks(ctx, w, gitDir); err != nil {
		return err
	}
	hooksAreOff := w.GitConfig.Get("core.hookspath") == os.DevNull
	if hooksAreOff || len(lists.Except(prepared, shared)) == 0 {
		return nil
	}
	dispatchers := gitdir.OwnHooks(gitDir)
	for _, name := range lists.Distinct(slices.Concat(usualHooks, prepared, shared)...) {
		if err := writeDispatcher(filepath.Join(dispatchers, name)); err != nil {
			return err
		}
	}
	if err := w.EnableWorktreeConfig(ctx); err != nil {
		return err
	}
	return ownConfig(w, gitDir).Add(ctx, "core.hooksPath", dispatchers)
}

// stopUsingHooks takes back what UseHooks has set.
func stopUsingHooks(ctx context.Context, w *workspace.Workspace, gitDir string) error {
	if gitDir == "" || !disk.Exists(gitdir.WorktreeConfigFile(gitDir)) {
		return nil
	}
	own := ownConfig(w, gitDir)
	dir, err := own.Get(ctx, "core.hooksPath")
	if err != nil || filepath.Base(dir) != gitdir.OwnHooksName {
		return err
	}
	return own.Unset(ctx, "core.hooksPath", dir)
}

// hookNames lists the programs in dir that git may run as hooks.
func hookNames(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a missing directory has no hooks
	for _, entry := range entries {
		name := entry.Name()
		if strings.Contains(name, "-") && !strings.Contains(name, ".") && isProgram(filepath.Join(dir, name)) {
			names = append(names, name)
		}
	}
	return names
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0
}

// writeDispatcher puts the dispatcher at path, unless it is there.
// A hook manager that was run by hand may have replaced it with its own hook, which then stays.
func writeDispatcher(path string) error {
	if isProgram(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(dispatcher), 0o777)
}
