package worktree

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// idleAgent is an idle agent that a removal may end.
type idleAgent struct {
	isTask bool
	// own are the processes that end with it, such as its MCP servers.
	own []proc.ID
	// starter is the task's supervisor, or the shell in which the user has started the agent.
	// It gets no signal as one of the agent's processes, and does not keep the worktree.
	starter proc.ID
}

// findIdleAgent returns nil unless the worktree has an idle agent that belongs to it alone.
func findIdleAgent(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) *idleAgent {
	found := AgentIn(ctx, loc, wt)
	table, err := proc.Scan()
	if found.State != AgentIdle || err != nil || table.Callers()[found.Process.PID] {
		return nil
	}
	for _, holder := range wt.Holders {
		if holder.Role == store.Agent && holder.ID == found.Task && len(holder.Processes) > 0 {
			return &idleAgent{isTask: true, own: verdict.TaskProcesses(holder), starter: holder.Processes[0]}
		}
	}
	// A client may stand in another checkout, or serve several worktrees from one process.
	job, shell := table.JobIn(wt.Path, found.Process)
	if len(job) == 0 || activity.ReportsElsewhere(loc.Store, found.Process, wt.ID) {
		return nil
	}
	return &idleAgent{own: append(job, proc.Descendants(found.Process.PID)...), starter: shell}
}

// pids lists the processes that do not keep the worktree. The agent may be nil.
func (a *idleAgent) pids() (pids []int) {
	if a == nil {
		return nil
	}
	for _, id := range append(slices.Clip(a.own), a.starter) {
		pids = append(pids, id.PID)
	}
	return pids
}

// stopIdleAgent ends the worktree's agent if that is idle at this moment. It returns the agent, or nil.
func stopIdleAgent(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) *idleAgent {
	agent := findIdleAgent(ctx, w.Location, wt)
	switch {
	case agent == nil:
		return nil
	case agent.isTask:
		stopTasks(ctx, w, wt, store.Agent, false)
	default:
		proc.Stop(func() []proc.ID { return agent.own })
	}
	w.Note("ended the idle agent of %s", wt.Name)
	agent.own = nil // a process that has survived keeps the worktree
	return agent
}
