//go:build !macproc

package proc

import (
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }

// Yield lowers our priority, and that of the children to come.
func Yield() {
	// Linux keeps a priority for each thread.
	for _, name := range names("/proc/self/task") {
		thread, _ := strconv.Atoi(name)
		_ = unix.Setpriority(unix.PRIO_PROCESS, thread, 10)
	}
}

// KeepOrphans makes us the parent of descendants whose own parent ends, so that
// Descendants still finds them.
func KeepOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// reapOrphans keeps the orphans that KeepOrphans adopts from staying zombies, until stop is called. It skips
// the job, and waits a moment so that os/exec can collect its own children first.
func reapOrphans(job int) (stop func()) {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	go func() {
		for range ended {
			zombies := slices.DeleteFunc(pids(), func(pid int) bool { return pid == job || !isEndedChild(pid) })
			time.Sleep(250 * time.Millisecond)
			for _, pid := range zombies {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) // it may be gone by now
			}
		}
	}()
	return func() {
		signal.Stop(ended)
		close(ended)
	}
}

func isEndedChild(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil && info.Signo != 0
}
