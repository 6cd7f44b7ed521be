package task

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/proc"
	"github.com/agent-wt/git-agent-wt/internal/store"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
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
	record.Name, record.Role, record.Cwd = in.Name+":post-start", store.PostStart, in.Path
	record.Worktree = &WorktreeRef{}
	record.Worktree.moveTo(in)
	commands := w.Settings.Hooks.PostStart
	record.Command = Words(proc.Shell(commands[0]))
	if len(commands) > 1 {
		inTurn := proc.Shell(`for each; do sh -c "$each" || exit; done`)
		record.Command = Words(slices.Concat(inTurn, []string{"post-start"}, commands))
	}
	run, err := Claim(ctx, w.Location, record.ID)
	if err != nil {
		return err
	}
	run.Record = record
	_, err = run.Launch(ctx)
	return err
}
