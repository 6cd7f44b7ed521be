package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Running returns the program of each process that has that HOME.
func Running(home string) (programs []string) {
	for _, pid := range RunningIDs(home) {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		programs = append(programs, program)
	}
	return programs
}

// RunningIDs returns the id of each process that has that HOME.
func RunningIDs(home string) (pids []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		environ, _ := os.ReadFile(process + "/environ")
		if slices.Contains(strings.Split(string(environ), "\x00"), "HOME="+home) {
			pid, _ := strconv.Atoi(filepath.Base(process)) // the kernel names it with digits alone
			pids = append(pids, pid)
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
