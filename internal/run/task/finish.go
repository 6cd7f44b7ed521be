package task

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// The reasons for which a task keeps a worktree without asking for a verdict.
const (
	keepAsked    verdict.Code = "keep"
	keepExisting verdict.Code = "existing"
	keepLost     verdict.Code = "lost"
	keepIdle     verdict.Code = "idle"
)

// Finish cleans up, records the result, unlocks, and then runs the task-done hook.
func (r *Run) Finish(ctx context.Context, ending Ending) *Task {
	ctx = context.WithoutCancel(ctx)
	wasAnnounced := r.Ended() // it was cut off, and is now stopped
	if r.IsRestart && !r.Started && ending.State == Failed {
		ending.CutOff = true // the next resume --all tries again
	}
	r.saveResult(ending)
	if !ending.CutOff && r.LacksWorktree() {
		r.releaseClaimed(ctx)
	}
	if !ending.CutOff {
		r.unreserve(ctx)
	}
	w, err := r.Loc.Load(ctx)
	if err != nil {
		r.Loc.Warn("%v", err)
	}
	if r.Role == store.PostStart {
		// A post-start hook keeps its claim on the worktree, so that a removal also stops the processes that the hook
		// left running.
		r.Cleanup.Kept = disk.Exists(r.Worktree.Path)
	} else {
		if r.isolated() {
			r.conclude(ctx, w, ending)
		}
		r.Warnings = lists.Distinct(append(r.Warnings, r.Loc.Warnings()...)...)
	}
	r.Ending, r.EndedAt, r.Result = ending, store.Now(), nil
	if err := r.Save(); err != nil {
		r.Loc.Warn("the result could not be recorded: %v", err)
	}
	if !ending.CutOff { // a request that has come meanwhile still gives up a task that was cut off
		_ = disk.Remove(r.Loc.Store.StopFile(r.ID)) // the next attempt would remove it too
	}
	r.leavePlace()
	r.unlock()
	result := Describe(r.Loc.Store, r.Record)
	if w != nil && r.Role == store.Agent && !wasAnnounced {
		r.announceLastTurn(ctx, w, result)
		r.runTaskDone(ctx, w, result)
		if !w.InGit() && !r.unsupervised { // there is no housekeeping, and Expire itself finishes lost tasks
			_ = Expire(ctx, w)
		}
	}
	return result
}

// cleanUp removes the worktree if the task left it as it was, and if the verdict allows.
func (r *Run) cleanUp(ctx context.Context, ending Ending) (cleanup Cleanup) {
	keep := func(code verdict.Code, why string) {
		cleanup.Reasons = []verdict.Reason{verdict.Because(code, "%s", why)}
	}
	wt, err := r.FindWorktree(r.Loc)
	switch {
	case err != nil:
	case ending.CutOff: // the task's claim stays too, and keeps gc away
		keep(keepLost, "its task was cut off")
		cleanup.Kept = true
		return cleanup
	case r.hasYielded:
		keep(keepIdle, "its agent was idle, and gave its place to a queued task")
	case r.Keep:
		keep(keepAsked, "--keep was given")
	case wt.Kind == store.KindHook:
		keep(keepExisting, "a hook made it")
	case !r.Worktree.Disposable && r.Number > 1:
		keep(keepExisting, "a task that is resumed in its worktree always keeps it")
	case !r.Worktree.Disposable:
		keep(keepExisting, "it was there before this run")
	case ending.State == Lost && !wt.Ephemeral: // this may be days later, and the name in use again
		keep(keepLost, "its task was lost")
	default:
		cleanup, err = r.removeUnchanged(ctx, wt)
		if err == nil {
			return cleanup
		}
	}
	if err != nil && !fault.Is(err, fault.Refused) && !fault.Is(err, fault.NotFound) {
		r.Loc.Warn("%v", err)
	}
	r.release(ctx) // this waits for any removal that is under way
	if _, err := r.FindWorktree(r.Loc); fault.Is(err, fault.NotFound) {
		return Cleanup{}
	}
	cleanup.Kept = true
	return cleanup
}

func (r *Run) removeUnchanged(ctx context.Context, wt workspace.Worktree) (Cleanup, error) {
	w, err := r.Loc.Load(ctx)
	if err != nil {
		return Cleanup{}, err
	}
	policy := verdict.Policy{Unasked: true, Asker: r.ID, Unchanged: new(r.Baseline())}
	removals, err := worktree.Remove(ctx, w, []workspace.Worktree{wt}, worktree.RemoveOptions{Policy: policy})
	if err != nil {
		return Cleanup{Reasons: removals.Kept[0].Reasons}, err
	}
	removed := removals.Removed[0]
	if wt.Presence != store.Missing {
		return Cleanup{TrashID: phrase.Or(removed.TrashID, ""), Ignored: removed.NewIgnored}, nil
	}
	if removed.KeptBranch != nil {
		w.Warn("the directory of %s was deleted; its commits are on the branch %s", wt.Name, *removed.KeptBranch)
	} else {
		w.Warn("the directory of %s was deleted, with any files that the task wrote", wt.Name)
	}
	return Cleanup{}, nil
}

func (r *Run) runTaskDone(ctx context.Context, w *workspace.Workspace, result *Task) {
	if len(w.Settings.Withheld.TaskDone) > 0 {
		w.Warn("the task-done hook is not approved; see 'git agent-wt trust'")
	}
	if len(w.Settings.Hooks.TaskDone) == 0 {
		return
	}
	facts := r.facts(ctx)
	facts.Name = cmp.Or(facts.Name, r.Name)
	input, err := json.Marshal(result)
	if err == nil {
		err = hooks.Run(ctx, hooks.RunOptions{
			Hook: "task-done", Commands: w.Settings.Hooks.TaskDone, Dir: r.RepoDir, Facts: facts, Environ: r.variables(),
			Input: string(input) + "\n", Stdout: w.Output, Stderr: w.Output,
		})
	}
	if err != nil {
		w.Warn("%v", fault.From(err))
	}
}

// conclude removes or keeps the task's worktree. If the task left no changes, it warns of work in a checkpoint or in
// the parent's checkout. w is nil if the settings cannot be read.
func (r *Run) conclude(ctx context.Context, w *workspace.Workspace, ending Ending) {
	parent := r.parentEdits(ctx) // this takes as long as the verdict, so the two overlap
	r.Cleanup = r.cleanUp(ctx, ending)
	if w == nil || !w.InGit() {
		return
	}
	if r.Cleanup.Kept {
		r.takeCheckpoint(ctx, checkpoint.Options{Reason: checkpoint.TaskEnd})
	}
	isRemoved := !r.Cleanup.Kept
	if isRemoved || !ending.CutOff && r.endsAsItBegan(w) {
		r.reportUndoneWork(ctx, w, isRemoved)
		if r.Isolation == InWorktree {
			r.reportParentChanges(ctx, <-parent)
		}
	}
}
