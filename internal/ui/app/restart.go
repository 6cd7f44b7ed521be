package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// ResumeAll brings back the tasks that were cut off, or those of one team. A task that fails to start does not hold up
// the others. A task that is not safe to run again is only listed, and is no error.
func ResumeAll(ctx context.Context, w *workspace.Workspace, team string) (*task.Restarted, error) {
	unlock, err := w.Store.Lock(ctx, task.RestartLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	records, err := task.CutOffTasks(ctx, w.Location, team)
	if len(records) == 0 && err != nil {
		return nil, err
	}
	failures := []error{err}
	result := &task.Restarted{Tasks: []*task.Task{}, Left: []*task.Task{}}
	for _, record := range records {
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		started, err := restart(ctx, w, record.ID)
		if started != nil {
			result.Tasks = append(result.Tasks, started)
		}
		if err == nil {
			continue
		}
		left := task.Describe(w.Store, record)
		left.Problem = fault.From(err)
		result.Left = append(result.Left, left)
		if !fault.Is(err, fault.Refused) {
			failures = append(failures, fmt.Errorf("%s: %w", record.Name, err))
		}
	}
	return result, errors.Join(failures...)
}

// restart returns nil, and no error, for a task that someone else has resumed or stopped meanwhile.
func restart(ctx context.Context, w *workspace.Workspace, id string) (*task.Task, error) {
	run, err := task.Restart(ctx, w, id)
	if run == nil {
		return nil, err
	}
	started, err := Launch(ctx, run)
	if err != nil {
		return nil, err
	}
	if started.State == task.Failed && started.Problem != nil {
		return nil, started.Problem
	}
	startServer(ctx, w, run.Record)
	return started, nil
}

// startServer starts the post-start hook of a resumed task's worktree, unless it still runs.
func startServer(ctx context.Context, w *workspace.Workspace, record *task.Record) {
	if record.Worktree == nil {
		return
	}
	wt, err := record.FindWorktree(w.Location)
	if err == nil {
		_, err = task.EnsureServer(ctx, w, wt)
	}
	if err != nil && !fault.Is(err, fault.NotFound) { // the task may have ended already, and removed it
		w.Warn("the server of %s did not start: %v", record.Name, err)
	}
}
