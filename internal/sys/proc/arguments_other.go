//go:build !linux

package proc

import "github.com/shirou/gopsutil/v4/process"

// Arguments returns a process's command line, or nothing when it cannot be read.
func Arguments(pid int) []string {
	arguments, _ := (&process.Process{Pid: int32(pid)}).CmdlineSlice()
	return arguments
}
