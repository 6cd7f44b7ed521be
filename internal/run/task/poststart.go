package task

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// StartPostStart starts each post-start hook that is due, as a detached task.
func StartPostStart(ctx context.Context, loc *workspace.Location) {
	for _, record := range loc.TakePostStarts() {
		w, err := loc.Load(ctx)
		if err == nil && len(w.Settings.Hooks.PostStart) > 0 {
			_, err = launchPostStart(ctx, w, record)
		}
		if err != nil {
			loc.Warn("post-start did not start: %v", err)
		}
	}
}

func launchPostStart(ctx context.Context, w *workspace.Workspace, in *store.Record) (*Task, error) {
	record := NewRecord(w, store.NewID())
	record.Name = in.Name + ":post-start"
	record.Role = store.PostStart
	record.Cwd = in.Path
	record.Worktree = &WorktreeRef{}
	record.Worktree.moveTo(in)
	record.Command = Words(proc.InTurn("post-start", w.Settings.Hooks.PostStart))
	run, err := Claim(ctx, w.Location, record.ID)
	if err != nil {
		return nil, err
	}
	run.Record = record
	return run.LaunchInBackground(ctx)
}
