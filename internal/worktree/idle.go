package worktree

import (
	"context"
	"os"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// AgentState says whether the files of a worktree may be changed beside its agent.
type AgentState int

// The states.
const (
	// NoAgent is a worktree in which no task and no agent runs.
	NoAgent AgentState = iota
	// AgentIdle is an agent that is done, and that only a new message can wake.
	AgentIdle
	// AgentAtWork is every other agent, and every task that does not say what it is doing.
	AgentAtWork
)

// Agent is the task or the agent that runs in a worktree.
type Agent struct {
	State AgentState
	// Task is the id of the running task. It is "" for an agent that the user has started.
	Task string
	// Process is the agent's process, if it has reported.
	Process proc.ID

	// busy lists the agents that are at work, apart from the task's own.
	busy []proc.ID
	// isTaskIdle is true if the task's own agent is idle, whatever the others do.
	isTaskIdle bool
}

// AgentIn finds out whether the worktree's agent is idle. It takes no lock.
func AgentIn(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) Agent {
	found := Agent{Task: verdict.QuickFactsOf(ctx, loc, wt).RunningTask()}
	report := activity.Read(loc.Store, wt.ID)
	found.busy = report.BusyOthers()
	if report != nil && report.Process.Life() != proc.Dead {
		found.Process = report.Process
		isIdle := report.Now("").IsIdle()
		if found.Task != "" && report.Task == found.Task {
			found.isTaskIdle = isIdle
		} else if !isIdle {
			found.busy = append(found.busy, report.Process)
		}
	}
	switch {
	case found.hasBusyTask() || len(found.busy) > 0:
		found.State = AgentAtWork
	case found.Process.PID != 0:
		found.State = AgentIdle
	}
	return found
}

func (a Agent) hasBusyTask() bool { return a.Task != "" && !a.isTaskIdle }

// CheckNotAtWork refuses while a task or an agent is at work in the worktree, unless that is the caller.
func CheckNotAtWork(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) error {
	found := AgentIn(ctx, loc, wt)
	if found.State != AgentAtWork {
		return nil
	}
	if found.hasBusyTask() {
		if found.Task == os.Getenv(workspace.TaskVariable) || isCalledBy(wt, found.Task) {
			return nil
		}
		if activity.Read(loc.Store, wt.ID).Now("").Is(activity.Waiting) {
			return fault.New(fault.Refused, "a task is still at work in %s, and waits for you", wt.Name).
				Try("answer it after 'git agent-wt attach %[1]s', or end it with 'git agent-wt stop %[1]s'", wt.Name)
		}
		return stillAtWork(wt.Name, mayWakeClause(loc, wt))
	}
	table, _ := proc.Scan() // without a table, fewer processes count as the caller
	callers := table.Callers()
	at := slices.IndexFunc(found.busy, func(id proc.ID) bool { return !callers[id.PID] })
	if at < 0 {
		return nil
	}
	const refusal = "an agent (pid %d) is still at work in %s%s"
	return fault.New(fault.Refused, refusal, found.busy[at].PID, wt.Name, mayWakeClause(loc, wt)).
		Try("wait until it is done, and has nothing running in the background")
}

// mayWakeClause explains the refusal for an agent that list shows as done. For any other it returns "".
func mayWakeClause(loc *workspace.Location, wt workspace.Worktree) string {
	if now := activity.Read(loc.Store, wt.ID).Now(""); now != nil && now.MayWake {
		return ": it has a background task that could wake it"
	}
	return ""
}
