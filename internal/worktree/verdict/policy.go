package verdict

import (
	"cmp"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Allow is what the user has agreed to.
type Allow struct {
	KeepBranch, DiscardChanges, Force bool
}

// Policy is what the caller of a removal allows. Its zero value lets no work be lost.
type Policy struct {
	Allow
	// Unasked is for a removal that nobody asked for by name. The caller's processes then count as users.
	Unasked bool
	// Leaving names all the worktrees that the same command removes. Their branches keep no commit safe.
	Leaving []string
	// Asker is the id of the task or session that asks. It does not count as a user.
	Asker string
	// ExceptMCPServer leaves out our own MCP server, which a client may have started in the worktree.
	ExceptMCPServer bool
	// EndsTasks and EndsProcesses say that those users are about to be ended.
	EndsTasks, EndsProcesses bool
	// Excused has the pids of processes that do not count as users, nor do the claims that they hold.
	Excused []int
	// Unchanged lets the worktree go only if it is as a task found it. Changes that were uncommitted then are not work.
	Unchanged *capture.Baseline
	// Delivered lets the worktree go only if it is as it was sent to another machine. What was sent is not work.
	Delivered *capture.Baseline
	// OnlyStale lets it go only if Stale says so.
	OnlyStale *Staleness
}

// GivesUpCommits reports whether unpushed commits go with the worktree.
func (p Policy) GivesUpCommits() bool { return p.DiscardChanges || p.Force || p.Delivered != nil }

func (p Policy) ignores(user User) bool {
	if slices.Contains(p.Excused, user.PID) {
		return true
	}
	switch user.Role {
	case Process:
		return p.EndsProcesses || p.ExceptMCPServer && user.isMCPServer
	case store.Agent:
		return p.EndsTasks || user.Name == p.Asker
	default:
		return p.Asker != "" && user.Name == p.Asker
	}
}

// counted returns the facts without those that the policy excuses.
func (p Policy) counted(f Facts) Facts {
	f.Users = slices.DeleteFunc(slices.Clone(f.Users), p.ignores)
	if cmp.Or(p.Unchanged, p.Delivered) != nil && f.SinceBaseline == "" && !f.Missing {
		f.Modified, f.Untracked = nil, nil
	}
	// The registration of a deleted directory may go while its branch keeps the commits.
	branchStays := p.KeepBranch || f.Missing
	if branchStays && f.BranchHolds || p.Delivered != nil && f.SinceBaseline == "" && f.HeadHolds {
		f.Unpushed = nil
	}
	return f
}
