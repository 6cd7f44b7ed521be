package testenv

import (
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Running returns the program of each process whose HOME is dir, or lies in dir.
func Running(dir string) (programs []string) {
	for _, pid := range RunningIDs(dir) {
		program, _ := (&process.Process{Pid: int32(pid)}).Exe()
		programs = append(programs, program)
	}
	return programs
}

// RunningIDs is Running for the ids of the processes.
func RunningIDs(dir string) (pids []int) {
	isHome := func(pair string) bool { return strings.HasPrefix(pair+"/", "HOME="+dir+"/") }
	all, _ := process.Pids()
	for _, pid := range all {
		environ, _ := (&process.Process{Pid: pid}).Environ()
		if slices.ContainsFunc(environ, isHome) {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// AwaitBackground gives the supervisors and the housekeeping of the homes in dir time to exit.
// They would race with the deletion of the test's directory.
func AwaitBackground(dir string) {
	deadline := time.Now().Add(5 * time.Second)
	for slices.Contains(Running(dir), Binary()) && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
}
