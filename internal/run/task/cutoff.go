package task

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// signalDelay is how long a supervisor whose child was killed waits for a signal of its own. A shutdown signals one
// process after the other.
const signalDelay = 500 * time.Millisecond

// outlastsRestart reports whether the task is kept when it is cut off, so that it can be resumed. Three kinds are
// not. The caller repeats a quick command, and the sender repeats a remote task. A post-start hook starts again with
// its worktree's agent.
func (r *Record) outlastsRestart() bool {
	return r.Role == store.Agent && r.Isolation != Remote && !r.IsHosted && !r.IsQuickCommand()
}

// IsCutOff reports whether the task was ended before its time, and has not been resumed or stopped since.
func (r *Record) IsCutOff(s store.Store) bool {
	return r.Over() && r.isUnfinished(s)
}

// isUnfinished is IsCutOff for a caller who knows that the task has no supervisor.
func (r *Record) isUnfinished(s store.Store) bool {
	hasResult := r.Ended() || r.Result != nil
	return r.outlastsRestart() && (r.CutOff || !hasResult) && !disk.Exists(s.StopFile(r.ID))
}

// CutOffEnding is the ending of a task that was cut off. A headless agent that had given its answer has succeeded,
// although nobody knows its exit code.
func (r *Run) CutOffEnding() Ending {
	if r.hasAnswered(r.Loc.Store) {
		return Ending{State: Succeeded}
	}
	return Ending{State: Lost, CutOff: true, Problem: r.cutOffProblem()}
}

// resumeOrGiveUp is the next step for a task that was cut off. It takes the task's name.
const resumeOrGiveUp = "run it again with 'git agent-wt resume %[1]s', or give it up with 'git agent-wt stop %[1]s'"

func (r *Record) cutOffProblem() *fault.Error {
	return fault.New(fault.Lost, "%s was cut off, so its result is not known", r.Name).
		Try(resumeOrGiveUp, r.Name)
}

// hasAnswered reports whether a headless agent has told that its one turn is over.
func (r *Record) hasAnswered(s store.Store) bool {
	return r.IsHeadless() && r.Report(s).Now("").Is(activity.Done)
}

// mayHaveBeenKilled reports whether the command, or its setup, ended in a way that a shutdown would explain.
func (e Ending) mayHaveBeenKilled() bool {
	if e.ExitCode == nil {
		return e.State == Failed
	}
	signals := []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL, syscall.SIGTERM}
	return slices.Contains(signals, syscall.Signal(*e.ExitCode-128))
}

// cutOff returns the attempt's ending if something other than the user has ended it.
func (e *Execution) cutOff(ctx context.Context) (ending Ending, isCutOff bool) {
	r := e.run
	// In the foreground and without a terminal, a signal is how the caller stops its task.
	isCallersChoice := r.Mode == Foreground && (r.IsHeadless() || e.interrupted)
	if !r.outlastsRestart() || isCallersChoice {
		return Ending{}, false
	}
	if e.ending.mayHaveBeenKilled() {
		_ = Pause(ctx, signalDelay) // ctx is looked at below
	}
	switch {
	case r.StopAsked() || e.pane.WasClosed(context.WithoutCancel(ctx)):
		return Ending{}, false
	case e.interrupted || ctx.Err() != nil || e.pane.HasHungUp():
		return r.CutOffEnding(), true
	case r.Preset != nil && e.ending.ExitCode != nil && e.ending.mayHaveBeenKilled() && !r.hasAnswered(r.Loc.Store):
		ending = e.ending // only the agent was killed, as when memory runs out
		ending.CutOff = true
		return ending, true
	}
	return Ending{}, false
}

// saveResult records how the command ended before its worktree is cleaned up. A kill during the cleanup then does not
// make a finished task run again.
func (r *Run) saveResult(ending Ending) {
	if !r.outlastsRestart() || ending.CutOff || r.Ended() {
		return
	}
	r.Result = &ending
	if err := r.Save(); err != nil {
		r.Loc.Warn("%v", err)
	}
}
