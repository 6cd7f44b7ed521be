//go:build !linux || macproc

package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// openFile is a descriptor, by its number, and what it leads to.
type openFile struct {
	path       string
	fd         string
	isWritable bool
}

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

// Scan reads the working directory of every process that we may see, and on macOS also its open files.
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
		found := Process{PID: int(p.Pid), cwd: cwd}
		if HasMacTable && !servesOthersFiles(found.PID) {
			found.files = openFilesOf(found.PID)
		}
		table = append(table, found)
	}
	return table, nil
}

// fileServers begin the names of macOS's own services, and of the programs that run containers in a virtual machine.
var fileServers = []string{"com.apple.", "com.docker.", "OrbStack", "krunkit", "qemu-system-"}

// servesOthersFiles reports whether a process opens files on behalf of others. A virtual machine keeps thousands of
// them open long after its container has ended. It must not keep a worktree for that, nor be ended by remove --stop.
func servesOthersFiles(pid int) bool {
	p, _ := inspect(pid)
	return slices.ContainsFunc(fileServers, func(start string) bool { return strings.HasPrefix(p.Name, start) })
}

func (Process) writes(file openFile) bool { return file.isWritable }

func (Table) mounts(string) bool { return false }

func (Table) maps(string) bool { return false }
