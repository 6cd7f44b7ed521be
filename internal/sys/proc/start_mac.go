//go:build darwin || (linux && macproc)

package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func endWithParent(*syscall.SysProcAttr) {}

// Yield lowers our priority, and that of the children to come.
func Yield() { _ = unix.Setpriority(unix.PRIO_PROCESS, 0, 10) }

// KeepOrphans has no counterpart on macOS.
func KeepOrphans() {}

// reapOrphans has nothing to do, because launchd adopts orphans.
func reapOrphans(int) (stop func()) { return func() {} }
