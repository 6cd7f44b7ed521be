package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// createByHook lets hooks.create make the worktree. The last line that it prints is the path.
func createByHook(ctx context.Context, w *workspace.Workspace, record *store.Record, options AddOptions) (*Added, error) {
	if options.PR != 0 || options.Carry || options.Fetch || len(options.Sparse) > 0 {
		return nil, fault.New(fault.Usage, "--pr, --carry, --fetch and --sparse need git, and hooks.create replaces it here").Try("leave them out")
	}
	record.Kind = store.KindHook
	record.Branch = options.Branch
	record.BaseRef = options.Base
	err := w.Store.With(ctx, store.RepositoryLock, func() error {
		if err := assignSlot(w, record); err != nil {
			return err
		}
		return errors.Join(w.RememberMain(), w.Save(record))
	})
	if err == nil {
		record.Path, err = runCreateHook(ctx, w, record)
	}
	if err != nil {
		return nil, errors.Join(err, w.Store.Worktrees().Delete(record.Key()))
	}
	added := &Added{Source: FromHook, Worktree: workspace.Worktree{Record: record}}
	if phrase.Or(options.Setup, true) {
		return added, runSetup(ctx, w, added)
	}
	record.Phase = store.Ready
	return added, w.Save(record)
}

func runCreateHook(ctx context.Context, w *workspace.Workspace, record *store.Record) (string, error) {
	facts := workspace.HookFacts(record, w.RepoDir())
	facts.Path = filepath.Join(w.Root(), record.Key()) // a suggestion
	_ = os.MkdirAll(w.Root(), 0o777)                   // a hook that needs it will say so
	var printed strings.Builder
	err := hooks.Run(ctx, hooks.RunOptions{Hook: "create", Commands: w.Settings.Hooks.Create, Dir: w.RepoDir(), Facts: facts, Stdout: &printed, Stderr: w.Output})
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(printed.String())
	last := strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
	path := disk.Canonical(disk.From(w.RepoDir(), last))
	others, _, err := w.Store.Worktrees().All()
	taken := slices.ContainsFunc(others, func(other *store.Record) bool { return other.Path == path })
	if last == "" || !disk.IsDir(path) || disk.Within(path, w.RepoDir()) || taken {
		return "", fault.New(fault.HookFailed, "the create hook printed %q, which is not a new directory", last).
			Try("make the hook print the worktree's path as its last line")
	}
	return path, err
}

// removeByHook lets hooks.remove take the worktree away. Nothing goes to the trash.
func removeByHook(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	if wt.Presence != store.Missing {
		if len(w.Settings.Hooks.Remove) == 0 {
			if len(w.Settings.Withheld.Remove) > 0 {
				return workspace.NotApproved("remove")
			}
			return fault.New(fault.BadConfig, "a hook made %s, and there is no hooks.remove", wt.Name).Try("set one, or delete %s yourself", wt.Path)
		}
		w.Warn("a hook made %s, so its removal cannot be undone", wt.Name)
		err := hooks.Run(ctx, hooks.RunOptions{
			Hook: "remove", Commands: w.Settings.Hooks.Remove, Dir: w.RepoDir(), Facts: workspace.HookFacts(wt.Record, w.RepoDir()), Stdout: w.Output, Stderr: w.Output,
		})
		if err != nil {
			return err
		}
		if disk.Exists(wt.Path) {
			return fault.New(fault.HookFailed, "the remove hook left %s in place", wt.Path).Try("make it delete $AGENT_WT_PATH")
		}
	}
	if err := reportTeardown(w, wt.Record, wt.Presence == store.Missing); err != nil {
		return err
	}
	return w.Store.Worktrees().Delete(wt.Key())
}
