package task

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// StartPostStart runs the post-start hook as a detached task, if it is due for a worktree that was just added.
func StartPostStart(ctx context.Context, loc *workspace.Location, added *worktree.Added) {
	if added == nil || !added.PostStartDue {
		return
	}
	w, err := loc.Load(ctx)
	if err == nil && len(w.Settings.Hooks.PostStart) > 0 {
		err = launchPostStart(ctx, w, added.Worktree.Record)
	}
	if err != nil {
		loc.Warn("post-start did not start: %v", err)
		added.Warnings = loc.Warnings()
	}
}

func launchPostStart(ctx context.Context, w *workspace.Workspace, in *store.Record) error {
	record := NewRecord(w, store.NewID())
	record.Name = in.Name + ":post-start"
	record.Role = store.PostStart
	record.Cwd = in.Path
	record.Worktree = &WorktreeRef{}
	record.Worktree.moveTo(in)
	record.Command = Words(proc.InTurn("post-start", w.Settings.Hooks.PostStart))
	run, err := Claim(ctx, w.Location, record.ID)
	if err != nil {
		return err
	}
	run.Record = record
	_, err = run.Launch(ctx)
	return err
}
