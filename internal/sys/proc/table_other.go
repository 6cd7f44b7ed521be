//go:build !linux || macproc

package proc

import (
	"fmt"
	"os"

	"github.com/shirou/gopsutil/v4/process"
)

func pids() []int {
	found, _ := process.Pids()
	list := make([]int, len(found))
	for i, pid := range found {
		list[i] = int(pid)
	}
	return list
}

func hidden(int) bool { return false }

func environ(pid int) []string {
	if withholdsEnviron(pid) {
		return nil
	}
	variables, _ := (&process.Process{Pid: int32(pid)}).Environ()
	return variables
}

// exiting reports whether a process has ended. It also accepts our own git commands, because their
// environment, and so their ObserverEnv, may not be readable on this system.
func exiting(pid int) bool {
	p, ok := inspect(pid)
	return !ok || p.parent == os.Getpid() && p.Name == "git"
}

// Scan reads the working directory of every process that we may see.
func Scan() (Table, error) {
	all, err := process.Processes()
	if err != nil {
		return nil, err
	}
	var table Table
	for _, p := range all {
		cwd, err := p.Cwd()
		if err != nil && (int(p.Pid) == os.Getpid() || mayHaveHiddenCwd(int(p.Pid), err)) {
			return nil, fmt.Errorf("the directory of process %d cannot be seen: %w", p.Pid, err)
		}
		table = append(table, Process{PID: int(p.Pid), cwd: cwd, group: groupOf(int(p.Pid))})
	}
	return table, nil
}

func (Process) writes(openFile) bool { return true }

// addPipeline adds our process group to members, if one of the members leads it and our parent is outside it.
// Under an interactive shell, that group is our pipeline.
func (t Table) addPipeline(members map[int]bool) {
	for _, p := range t {
		if p.group != 0 && members[p.group] && p.group == groupOf(os.Getpid()) && p.group != groupOf(os.Getppid()) {
			members[p.PID] = true
		}
	}
}

func (Table) mounts(string) bool { return false }

func (Table) maps(string) bool { return false }
