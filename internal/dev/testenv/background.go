package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Running returns the program of each process that has that HOME.
func Running(home string) (programs []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		environ, _ := os.ReadFile(process + "/environ")
		if slices.Contains(strings.Split(string(environ), "\x00"), "HOME="+home) {
			program, _ := os.Readlink(process + "/exe")
			programs = append(programs, program)
		}
	}
	return programs
}

// AwaitBackground gives supervisors and housekeeping with that HOME time to
// exit. They would race with the deletion of the test's directory.
func AwaitBackground(home string) {
	deadline := time.Now().Add(5 * time.Second)
	for slices.Contains(Running(home), Binary()) && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
}
