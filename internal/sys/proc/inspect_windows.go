package proc

import (
	"os"
	"runtime"
	"slices"

	"github.com/shirou/gopsutil/v4/process"
)

// bootAndNamespace identifies only the host. Start times on Windows are dates, so they already tell boots apart.
func bootAndNamespace() (boot, namespace string) {
	host, _ := os.Hostname()
	return runtime.GOOS, host
}

func mayHaveHiddenCwd(int, error) bool { return false }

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
	return Process{PID: pid, Name: name, parent: int(parent), start: start}, true
}

func machineID() string { return "" }

func withholdsEnviron(int) bool { return false }

func openFilesOf(int) []openFile { return nil }
