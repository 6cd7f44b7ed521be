//go:build !linux

package proc

import (
	"os"
	"runtime"
	"slices"

	"github.com/shirou/gopsutil/v4/process"
)

// Start times here are dates, which tell one boot's process from another's.
func bootAndNamespace() (boot, namespace string) {
	host, _ := os.Hostname()
	return runtime.GOOS, host
}

func pids() []int {
	found, _ := process.Pids()
	list := make([]int, len(found))
	for i, pid := range found {
		list[i] = int(pid)
	}
	return list
}

func inspect(pid int) (Process, bool) {
	p, err := process.NewProcess(int32(pid))
	if err != nil {
		return Process{}, false
	}
	start, err := p.CreateTime()
	if status, _ := p.Status(); err != nil || slices.Contains(status, process.Zombie) {
		return Process{}, false
	}
	name, _ := p.Name()
	parent, _ := p.Ppid()
	return Process{PID: pid, Name: name, parent: int(parent), group: groupOf(pid), start: start}, true
}

func hidden(int) bool { return false }

func environ(pid int) []string {
	variables, _ := (&process.Process{Pid: int32(pid)}).Environ()
	return variables
}

// exiting also covers our own git commands, whose environment may not be readable here.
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
		if err != nil && int(p.Pid) == os.Getpid() {
			return nil, err
		}
		table = append(table, Process{PID: int(p.Pid), cwd: cwd, group: groupOf(int(p.Pid))})
	}
	return table, nil
}

func (Process) writes(openFile) bool { return true }

// addPipeline takes the job that we lead, which is a pipeline under an interactive shell.
func (t Table) addPipeline(members map[int]bool) {
	for _, p := range t {
		if p.group != 0 && members[p.group] && p.group == groupOf(os.Getpid()) && p.group != groupOf(os.Getppid()) {
			members[p.PID] = true
		}
	}
}

func (Table) mounts(string) bool { return false }

func (Table) maps(string) bool { return false }
