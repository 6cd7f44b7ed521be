package proc

import (
	"os"
	"strings"
)

// Arguments returns a process's command line, or nothing when it cannot be read.
func Arguments(pid int) []string {
	data, _ := os.ReadFile(procPath(pid, "cmdline"))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}
