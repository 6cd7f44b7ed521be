//go:build unix

package proc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// EndWithParent makes a child end politely when we are cancelled or, on Linux, killed.
// With ownGroup, the child gets its own session, so signals to our process group do not reach it. A mere
// group would not do: a background group is suspended when it reads the terminal.
func EndWithParent(cmd *exec.Cmd, ownGroup bool) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: ownGroup}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error {
		below := parentsFirst(Descendants(cmd.Process.Pid))
		err := cmd.Process.Signal(syscall.SIGTERM)
		for _, id := range below {
			id.Terminate()
		}
		return err
	}
	cmd.WaitDelay = Grace - time.Second
}

// Detach makes a child outlive us and our terminal. It inherits none of the
// descriptors that our caller left open, or the caller would wait for it.
func Detach(cmd *exec.Cmd) {
	for _, name := range names("/dev/fd") { // on macOS, os.ReadDir stops at a kqueue
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
}

// Terminate asks the process to end, and wakes it if it was suspended.
func (id ID) Terminate() {
	id.Signal(syscall.SIGTERM)
	id.Wake()
}

// Wake continues the process if it was suspended.
func (id ID) Wake() { id.Signal(syscall.SIGCONT) }

// Shell returns the arguments that run a user's command line.
func Shell(command string) []string { return []string{"/bin/sh", "-c", command} }

func names(dir string) []string {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	list, _ := file.Readdirnames(-1)
	return list
}
