package clienthook

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// SubagentsCommand is the internal command that calls RemoveSubagentWorktrees with its argument.
const SubagentsCommand = "__subagents"

// subagentsDir lists the worktrees of a session's subagents. Each has an empty file there, named by the worktree's id.
func subagentsDir(s store.Store, session string) string {
	return s.Path("subagents", disk.TextDigest(session)[:32])
}

func (e Event) noteSubagent(loc *workspace.Location, wt workspace.Worktree) {
	if e.Session != "" && wt.Ephemeral {
		_ = disk.Touch(filepath.Join(subagentsDir(loc.Store, e.Session), wt.ID)) // if this fails, gc removes the worktree later
	}
}

// endSession removes the worktrees of the session's subagents. It does so in another process, since the client
// waits only briefly for this hook.
func (e sessionEvent) endSession(ctx context.Context) error {
	loc, err := app.Open(ctx, cmp.Or(e.Cwd, "."), workspace.Console{})
	if err != nil || !disk.Exists(subagentsDir(loc.Store, e.Session)) {
		return nil
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return err
	}
	if !w.Settings.Background {
		defer app.Close(ctx, loc)
		return RemoveSubagentWorktrees(ctx, w, e.Session)
	}
	cmd, err := workspace.Background(ctx, w.RepoDir(), SubagentsCommand, "--", e.Session)
	if err != nil {
		return err
	}
	return proc.Launch(cmd)
}

// RemoveSubagentWorktrees removes the worktrees of a session's subagents, unless they hold work or are in use.
// It is for the end of the session, since until then a subagent may be resumed in its worktree.
func RemoveSubagentWorktrees(ctx context.Context, w *workspace.Workspace, session string) error {
	dir := subagentsDir(w.Store, session)
	all, _, err := w.All()
	if err != nil {
		return err
	}
	for _, wt := range all {
		if !disk.Exists(filepath.Join(dir, wt.ID)) {
			continue
		}
		// A subagent in the background outlives /clear, and keeps its worktree. An interrupted subagent
		// looks busy until the client has exited, so wait briefly for that.
		isWorking := func() bool {
			return activity.Read(w.Store, wt.ID).Now("").IsBusy()
		}
		for began := time.Now(); w.Settings.Background && isWorking() && time.Since(began) < 5*time.Second; {
			time.Sleep(100 * time.Millisecond)
		}
		if isWorking() {
			continue
		}
		_, removeErr := worktree.Remove(ctx, w, []workspace.Worktree{wt}, worktree.RemoveOptions{Policy: verdict.Policy{Unasked: true, ExceptMCPServer: true}})
		if !fault.Is(removeErr, fault.Refused) {
			err = errors.Join(err, removeErr)
		}
	}
	return errors.Join(err, disk.RemoveTree(dir))
}
