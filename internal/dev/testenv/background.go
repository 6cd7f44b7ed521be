package testenv

import (
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Running returns the program of each process that has that HOME.
func Running(home string) (programs []string) {
	for _, pid := range RunningIDs(home) {
		program, _ := (&process.Process{Pid: int32(pid)}).Exe()
		programs = append(programs, program)
	}
	return programs
}

// RunningIDs returns the id of each process that has that HOME.
func RunningIDs(home string) (pids []int) {
	all, _ := process.Pids()
	for _, pid := range all {
		environ, _ := (&process.Process{Pid: pid}).Environ()
		if slices.Contains(environ, "HOME="+home) {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// AwaitBackground gives supervisors and housekeeping with that HOME time to
// exit. They would race with the deletion of the test's directory.
func AwaitBackground(home string) {
	deadline := time.Now().Add(5 * time.Second)
	for slices.Contains(Running(home), Binary()) && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
}
