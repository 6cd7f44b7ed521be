package activity

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// BusyOthers returns the worktree's other agents that still run, and were not idle when they last reported.
// r may be nil.
func (r *Report) BusyOthers() []proc.ID {
	if r == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Others), func(id proc.ID) bool { return id.Life() != proc.Alive })
}

// othersFor lists the other busy agents for a new report from process, which is about to replace r.
func (r *Report) othersFor(process proc.ID) []proc.ID {
	others := slices.DeleteFunc(r.BusyOthers(), func(id proc.ID) bool { return id == process })
	isReplaced := r.FromHooks && r.Process != process && r.Process.Life() == proc.Alive
	if isReplaced && !r.Now("").IsIdle() {
		others = append(others, r.Process)
	}
	return others
}

// ReportsElsewhere reports whether a process is also the agent of another worktree than the one with this key.
// It is true if the reports cannot be listed.
func ReportsElsewhere(s store.Store, process proc.ID, key string) bool {
	keys, err := reports(s).Keys()
	return err != nil || slices.ContainsFunc(keys, func(other string) bool {
		report := Read(s, other)
		if other == key || report == nil {
			return false
		}
		isFinishedSubagent := report.Subagent != "" && report.Now("").IsIdle()
		return report.Process == process && !isFinishedSubagent || slices.Contains(report.Others, process)
	})
}
