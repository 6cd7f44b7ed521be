package verdict

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Process is the role of a program that runs in a worktree without having claimed it as a task or session.
const Process store.Role = "process"

// User is someone at work in a worktree.
type User struct {
	Role store.Role `json:"role"`
	PID  int        `json:"pid"`
	// Name is the program of a process, or the id of a task or session.
	Name string `json:"name"`

	// taskName is what messages call a task. It is the name of its worktree.
	taskName    string
	processes   []proc.ID
	isMCPServer bool
}

func (u User) String() string {
	switch u.Role {
	case Process:
		return fmt.Sprintf("%s (pid %d)", u.Name, u.PID)
	case store.Owner:
		return fmt.Sprintf("its owner (pid %d)", u.PID)
	case store.Agent:
		return "task " + cmp.Or(u.taskName, u.Name)
	default:
		return fmt.Sprintf("%s %s", u.Role, u.Name)
	}
}

// Stoppable reports whether --stop ends this user.
func (u User) Stoppable() bool { return u.Role == Process || u.Role == store.Agent }

// Use holds the facts about who works in a worktree.
type Use struct {
	Users []User
	// Abandoned is whether a task or an owner died without giving the worktree up.
	Abandoned bool
	// HasCutOffTask is whether a task that was cut off there waits to be resumed or stopped.
	HasCutOffTask bool
	// CallerInside is whether the caller's directory is inside the worktree.
	CallerInside bool
}

// TaskMark returns the environment entry that every process of a task inherits, and by which those processes are
// found.
func TaskMark(id string) string { return workspace.TaskVariable + "=" + id }

func holders(wt workspace.Worktree) (use Use, unknown []string) {
	for _, holder := range wt.Holders {
		life := holder.Life()
		if life == proc.Dead && holder.Role == store.Agent {
			// Its supervisor was killed. What it started may live on, anywhere.
			if left := proc.Marked(TaskMark(holder.ID)); len(left) > 0 {
				life, holder.Processes = proc.Alive, left
			} else {
				use.Users = append(use.Users, orphansOf(holder)...)
			}
		}
		switch {
		case holder.Resumable && life == proc.Dead:
			use.HasCutOffTask = true
		case holder.Role == store.PostStart || len(holder.Processes) == 0:
		case life == proc.Alive:
			use.Users = append(use.Users, User{
				Role: holder.Role, PID: holder.Processes[0].PID, Name: holder.ID,
				taskName: wt.Name, processes: holder.Processes,
			})
		case life == proc.Unknown:
			unknown = append(unknown, fmt.Sprintf("its %s (pid %d on %s) cannot be seen from here",
				holder.Role, holder.Processes[0].PID, holder.Processes[0].Host))
		case holder.Role != store.Session:
			use.Abandoned = true
		}
	}
	return use, unknown
}

// orphansOf lists the processes that may be left of a dead task, although they show no mark.
func orphansOf(holder store.Holder) (users []User) {
	if len(holder.Processes) == 0 {
		return nil
	}
	for _, orphan := range proc.OrphansOf(holder.Processes[0]) {
		users = append(users, User{Role: Process, PID: orphan.PID, Name: orphan.Name, processes: []proc.ID{orphan.ID()}})
	}
	return users
}

func (q Inquiry) gatherProcesses(table proc.Table, worktrees []workspace.Worktree, facts []Facts) {
	callers := table.Callers()
	// A git of ours that was about to start does not have its mark yet, so other processes get a second look.
	again := sync.OnceValues(proc.Scan)
	for i, wt := range worktrees {
		use := &facts[i].Use
		if !q.Policy.Unasked {
			use.Users = slices.DeleteFunc(use.Users, func(user User) bool {
				return slices.ContainsFunc(user.processes, func(id proc.ID) bool { return callers[id.PID] && id.Life() == proc.Alive })
			})
		}
		if session := os.Getenv("AGENT_WT_SESSION"); q.Policy.Unasked && session != "" {
			// A program's session has no process to show that it is alive, but it is the one that is calling.
			isCalling := func(h store.Holder) bool { return h.Role == store.Session && h.ID == session && len(h.Processes) == 0 }
			if slices.ContainsFunc(wt.Holders, isCalling) {
				use.Users = append(use.Users, User{Role: store.Session, PID: os.Getppid(), Name: session})
			}
		}
		working := table.Working(wt.Path)
		if slices.ContainsFunc(working, func(p proc.Process) bool { return !callers[p.PID] }) {
			if later, err := again(); err == nil {
				working = later.Working(wt.Path)
			}
		}
		if len(working) == 0 {
			continue
		}
		services := postStartPIDs(wt)
		for _, process := range working {
			use.CallerInside = use.CallerInside || callers[process.PID]
			isListed := slices.ContainsFunc(use.Users, func(u User) bool { return u.Role == Process && u.PID == process.PID })
			if !isListed && !services[process.PID] && (q.Policy.Unasked || !callers[process.PID]) {
				use.Users = append(use.Users, User{Role: Process, PID: process.PID, Name: process.Name, isMCPServer: isMCPServer(process.PID)})
			}
		}
	}
}

// postStartPIDs are the processes of post-start, which a removal stops by itself.
func postStartPIDs(wt workspace.Worktree) map[int]bool {
	pids := map[int]bool{}
	for _, holder := range wt.Holders {
		if holder.Role == store.PostStart {
			for _, id := range TaskProcesses(holder) {
				pids[id.PID] = true
			}
		}
	}
	return pids
}

// TaskProcesses lists what a task has started, without its supervisor.
func TaskProcesses(holder store.Holder) []proc.ID {
	found := proc.Marked(TaskMark(holder.ID))
	if len(holder.Processes) == 0 {
		return found
	}
	supervisor := holder.Processes[0]
	if supervisor.Life() == proc.Alive {
		found = append(found, proc.Descendants(supervisor.PID)...)
	}
	found = append(found, holder.Processes[1:]...)
	return append(found, proc.OrphansOf(supervisor).Proved(found, "")...)
}

func isMCPServer(pid int) bool {
	words := proc.Arguments(pid)
	if len(words) == 0 {
		return false
	}
	words[0] = strings.TrimSuffix(filepath.Base(words[0]), ".exe")
	line := strings.Join(words, " ") + " "
	return strings.HasPrefix(line, "git agent-wt mcp ") || strings.HasPrefix(line, "git-agent-wt mcp ")
}

// RunningTask returns the id of the agent task that runs there, or "".
func (u Use) RunningTask() string {
	for _, user := range u.Users {
		if user.Role == store.Agent {
			return user.Name
		}
	}
	return ""
}
