package task

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// takeCheckpoint takes an automatic checkpoint of the task's worktree. The first failure is a warning, and the task
// goes on.
func (r *Run) takeCheckpoint(ctx context.Context, options checkpoint.Options) {
	if !r.isolated() || r.Role != store.Agent {
		return
	}
	w, loadErr := r.Loc.Load(ctx)
	wt, findErr := r.FindWorktree(r.Loc)
	if loadErr != nil || findErr != nil {
		return
	}
	if err := checkpoint.Auto(ctx, w, wt, options); err != nil && ctx.Err() == nil && !r.checkpointFailed && !r.StopAsked() {
		r.checkpointFailed = true
		r.Loc.Warn("%v", err)
	}
}

// takeCheckpoints takes a checkpoint now. Until stop is called, it takes another after each checkpoint.every, and
// when the agent has ended a turn.
func (r *Run) takeCheckpoints(ctx context.Context) (stop func()) {
	isNew := r.isolated() && r.Worktree.Disposable && r.Worktree.Baseline == "" && r.Number == 1 && !r.Add.Carry
	r.takeCheckpoint(ctx, checkpoint.Options{Reason: checkpoint.TaskStart, IsNew: isNew})
	w, err := r.Loc.Load(ctx)
	if err != nil || !w.Settings.Checkpoint.Auto || !r.isolated() || r.Role != store.Agent {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var timer sync.WaitGroup
	timer.Go(func() { r.keepTakingCheckpoints(ctx, time.Duration(w.Settings.Checkpoint.Every)) })
	return func() {
		cancel()
		timer.Wait()
	}
}

// keepTakingCheckpoints looks for the end of a turn itself, so that the client's hook does not wait for a checkpoint.
// If every is 0, there is no timer.
func (r *Run) keepTakingCheckpoints(ctx context.Context, every time.Duration) {
	var savedTurn time.Time
	timedAt := time.Now()
	for Pause(ctx, min(cmp.Or(every, time.Second), time.Second)) == nil {
		report := r.Report(r.Loc.Store)
		isOver := report != nil && (report.Is(activity.Done) || report.IsInterrupted())
		if isOver && !report.Since.Equal(savedTurn) && r.saveTurn(ctx) {
			savedTurn = report.Since
		}
		if every > 0 && time.Since(timedAt) >= every {
			r.takeCheckpoint(ctx, checkpoint.Options{Reason: checkpoint.Timer})
			timedAt = time.Now()
		}
	}
}

// saveTurn takes the checkpoint at the end of a turn. It returns false while another command holds the worktree,
// since sync and rewind write beside an idle agent.
func (r *Run) saveTurn(ctx context.Context) bool {
	unlock, _ := r.Loc.Store.TryLock(store.NameLock(r.Worktree.record().Key())) // the next look tries again
	if unlock == nil {
		return false
	}
	defer unlock()
	r.takeCheckpoint(ctx, checkpoint.Options{Reason: checkpoint.TurnEnd})
	return true
}

// reportUndoneWork warns when a task ended with no changes although one of its checkpoints holds work. If the worktree
// was removed and no checkpoint holds work, it deletes the checkpoints.
func (r *Run) reportUndoneWork(ctx context.Context, w *workspace.Workspace, isRemoved bool) {
	log := checkpoint.Of(w, r.Worktree.Name)
	records, err := log.OfWorktree(r.Worktree.ID)
	if err != nil {
		return
	}
	for _, record := range records {
		isTasks := record.HasWork && record.Reason != checkpoint.TaskStart && record.At.After(r.SpawnedAt)
		if isTasks && (isRemoved || record.State != records[0].State) {
			w.Warn("%s ended with no changes, but its checkpoint %s holds work; get it back with 'git agent-wt rewind %s --to %[2]s'", r.Name, record.ID(), r.Worktree.Name)
			return
		}
	}
	if isRemoved && !slices.ContainsFunc(records, func(record *checkpoint.Record) bool { return record.HasWork }) {
		_ = log.Forget(ctx, r.Worktree.ID) // otherwise they expire
	}
}

// endsAsItBegan reports whether the newest checkpoint has the same state as the checkpoint from the start of this
// attempt.
func (r *Run) endsAsItBegan(w *workspace.Workspace) bool {
	records, _ := checkpoint.Of(w, r.Worktree.Name).OfWorktree(r.Worktree.ID)
	first := slices.IndexFunc(records, func(record *checkpoint.Record) bool {
		return record.Reason == checkpoint.TaskStart || record.At.Before(r.SpawnedAt)
	})
	return first >= 0 && records[first].State == records[0].State
}
