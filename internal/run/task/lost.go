package task

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// leftovers returns the processes of a local task that outlived its supervisor or its end.
func (r *Record) leftovers() []proc.ID {
	holder := r.holder()
	if r.Ended() { // what its supervisor starts from then on, such as housekeeping, is not the task's
		holder.Processes[0] = proc.ID{}
	}
	found := verdict.TaskProcesses(holder)
	if r.Agent.Life() == proc.Alive {
		found = append(found, proc.Descendants(r.Agent.PID)...)
	}
	if r.isolated() {
		found = append(found, proc.OrphansOf(r.Supervisor).Proved(found, r.Worktree.Path)...)
	}
	return slices.DeleteFunc(found, func(id proc.ID) bool { return id.Life() != proc.Alive })
}

// hasDied reports whether all processes of a local task are gone although no result was recorded.
func (r *Record) hasDied() bool {
	if r.Ended() || r.Isolation == Remote || r.holder().Life() != proc.Dead {
		return false
	}
	return len(r.leftovers()) == 0 && len(proc.OrphansOf(r.Supervisor)) == 0
}

// finishLost cleans up and records a result for a task whose supervisor died. If processes of the task remain, it does
// so only when the user has asked to stop the task, and ends them first. That request also gives up a task that was
// cut off.
func finishLost(ctx context.Context, loc *workspace.Location, id string) error {
	run, err := claimIdle(ctx, loc, id)
	if run == nil {
		return err
	}
	switch {
	case run.hasDied():
		run.markUnsupervised()
		run.Finish(ctx, run.endingAfterKill())
	case run.CutOff && run.StopAsked():
		run.StopLeftovers()
		run.Finish(ctx, StoppedEarly())
	case run.Ended() || !run.StopAsked():
		run.unlock()
	case run.holder().Life() == proc.Unknown:
		run.unlock()
		return fault.New(fault.Failed, "the processes of %s cannot be seen from here", run.Name).Try("stop it on %s", run.Supervisor.Host)
	default:
		proc.Stop(run.leftovers)
		for _, orphan := range proc.OrphansOf(run.Supervisor) {
			loc.Warn("%s (pid %d) still runs, since it cannot be proved to belong to %s", orphan.Name, orphan.PID, run.Name)
		}
		run.Finish(ctx, StoppedEarly())
	}
	return nil
}

// endingAfterKill is the ending of a task whose processes are all gone, and which is marked as unsupervised.
func (r *Run) endingAfterKill() Ending {
	switch {
	case r.Result != nil:
		return *r.Result
	case r.outlastsRestart() && r.StopAsked():
		return StoppedEarly()
	case r.outlastsRestart():
		return r.CutOffEnding()
	}
	r.Problem.Hint = "run it again with 'git agent-wt resume " + r.Name + "'"
	return r.Ending
}

// StopLeftovers ends what a task has left running, and reports whether there was anything.
func (r *Record) StopLeftovers() bool {
	if len(r.leftovers()) == 0 {
		return false
	}
	proc.Stop(r.leftovers)
	return true
}
