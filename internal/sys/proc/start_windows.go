package proc

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// EndWithParent makes a child end when we are cancelled.
func EndWithParent(cmd *exec.Cmd, ownGroup bool) {
	if ownGroup {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	}
	cmd.WaitDelay = Grace - time.Second
}

// Detach makes a child outlive us and our console.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Terminate kills the process: Windows has no polite signal.
func (id ID) Terminate() { id.Signal(os.Kill) }

// Wake has nothing to do: Windows suspends no jobs.
func (ID) Wake() {}

// Shell returns the arguments that run a user's command line, with Git for Windows' sh.
func Shell(command string) []string { return []string{"sh", "-c", command} }

// Yield lowers our priority, and that of the children to come.
func Yield() {
	_ = windows.SetPriorityClass(windows.CurrentProcess(), windows.BELOW_NORMAL_PRIORITY_CLASS)
}

// KeepOrphans has no counterpart on Windows.
func KeepOrphans() {}
