package proc

import (
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// ObserverEnv marks the git commands that only read a checkout. Other commands do not count a marked process
// as someone who is using the worktree.
const ObserverEnv = "AGENT_WT_OBSERVER=1"

// DetachedVariable marks our own background processes, so that they are not stopped with the task that started them.
const DetachedVariable = "AGENT_WT_DETACHED"

// Process is a running process, as far as we may see it.
type Process struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`

	parent, group, session int
	start                  int64
	cwd                    string
	files                  []openFile
}

// ID returns the identity of the process, which stays unique after its pid is reused.
func (p Process) ID() ID { return ID{PID: p.PID, Start: p.start, Space: here()} }

// Table is a snapshot of the running processes.
type Table []Process

// Working lists the processes whose working directory is in dir, or that have a file in dir open for writing.
// It leaves out the processes marked with ObserverEnv.
func (t Table) Working(dir string) []Process {
	var found []Process
	for _, p := range t {
		writes := func(file openFile) bool { return disk.Holds(dir, file.path) && p.writes(file) }
		if !disk.Holds(dir, p.cwd) && !slices.ContainsFunc(p.files, writes) {
			continue
		}
		if p, ok := named(p); ok && !observing(p.PID) {
			found = append(found, p)
		}
	}
	return found
}

// touches reports whether anything would follow dir through a rename: a working
// directory, an open or mapped file, or a container's mount.
func (t Table) touches(dir string) bool {
	return slices.ContainsFunc(t, func(p Process) bool {
		return disk.Holds(dir, p.cwd) ||
			slices.ContainsFunc(p.files, func(file openFile) bool { return disk.Holds(dir, file.path) })
	}) || t.mounts(dir) || t.maps(dir)
}

// Callers returns the pids of this process, its ancestors and its pipeline.
func (t Table) Callers() map[int]bool {
	callers := map[int]bool{}
	for pid := os.Getpid(); pid > 0 && !callers[pid]; {
		callers[pid] = true
		process, _ := inspect(pid)
		pid = process.parent
	}
	t.addPipeline(callers)
	return callers
}

// Descendants lists the processes below pid. It leaves out our detached processes and their children.
func Descendants(pid int) []ID {
	children := map[int][]Process{}
	for each := range everyPID {
		if process, ok := inspect(each); ok {
			// Count the members of pid's session as its children. On macOS that finds the orphans, which we
			// cannot adopt there.
			if process.session == pid && process.PID != pid {
				process.parent = pid
			}
			children[process.parent] = append(children[process.parent], process)
		}
	}
	var found []ID
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		for _, child := range children[queue[0]] {
			if !slices.Contains(environ(child.PID), DetachedVariable+"=1") {
				found = append(found, child.ID())
				queue = append(queue, child.PID)
			}
		}
		delete(children, queue[0])
	}
	return found
}

// Marked lists the other processes that were started with NAME=VALUE in their environment.
// On macOS, NAME must be one of markVariables.
func Marked(pair string) []ID {
	var found []ID
	for pid := range everyPID {
		if pid != os.Getpid() && hasMark(pid, pair) {
			if process, ok := inspect(pid); ok {
				found = append(found, process.ID())
			}
		}
	}
	return found
}

func hasMark(pid int, pair string) bool {
	variables := environ(pid)
	return slices.Contains(variables, pair) || isUnreadable(variables) && hasBadge(pid, pair)
}

// named fills in the name and start time, which Scan leaves out. It reports false if the process has ended since.
func named(p Process) (Process, bool) {
	full, ok := inspect(p.PID)
	full.cwd, full.files = p.cwd, p.files
	return full, ok
}

func observing(pid int) bool {
	variables := environ(pid)
	return slices.Contains(variables, ObserverEnv) || len(variables) == 0 && exiting(pid)
}

// everyPID yields the pid of each process, including processes that start meanwhile. A single listing would
// miss a chain in which each process starts the next and then ends.
func everyPID(yield func(int) bool) {
	const rounds = 8
	seen := map[int]bool{}
	for range rounds {
		before := len(seen)
		for _, pid := range slices.Backward(pids()) {
			if !seen[pid] && !yield(pid) {
				return
			}
			seen[pid] = true
		}
		if len(seen) == before {
			return
		}
	}
}

// Client is the program that ran us as its hook: our nearest ancestor that is neither a shell nor git.
func Client() ID { return clientFrom(os.Getppid()) }

// ClientOf is like Client, for another of our processes, such as an MCP server.
func ClientOf(pid int) ID {
	process, found := inspect(pid)
	if !found {
		return ID{}
	}
	return clientFrom(process.parent)
}

func clientFrom(parent int) ID {
	process, found := inspect(parent)
	for between := []string{"sh", "bash", "dash", "zsh", "fish", "git"}; found && slices.Contains(between, process.Name); {
		// Skip a shell only if it was started to run our hook. Any other shell may be the agent itself.
		if words := Arguments(process.PID); process.Name != "git" && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "agent-wt event") }) {
			break
		}
		process, found = inspect(process.parent)
	}
	return process.ID()
}
