package proc

import (
	"errors"
	"os"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// bootAndNamespace identifies this boot by its session id. It avoids the hostname, which changes with the network.
func bootAndNamespace() (boot, namespace string) {
	namespace, _ = unix.Sysctl("kern.bootsessionuuid")
	return "darwin", namespace
}

func inspect(pid int) (Process, bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return Process{}, false
	}
	session, _ := unix.Getsid(pid)
	started := info.Proc.P_starttime
	return Process{
		PID: pid, Name: unix.ByteSliceToString(info.Proc.P_comm[:]), parent: int(info.Eproc.Ppid), group: int(info.Eproc.Pgid),
		session: session, start: started.Sec*1000 + int64(started.Usec)/1000,
	}, true
}

// mayHaveHiddenCwd reports whether a sandbox kept us from reading the directory of one of our user's processes.
func mayHaveHiddenCwd(pid int, cause error) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return errors.Is(cause, process.ErrorNotPermitted) && err == nil && int(info.Eproc.Ucred.Uid) == os.Geteuid() && int(info.Eproc.Pcred.P_ruid) == os.Geteuid()
}

// lsofProgram is named by its path, because a user's PATH may lack /usr/sbin.
const lsofProgram = "/usr/sbin/lsof"

// withholdsEnviron has nothing to do, because the kernel itself leaves out the environment of a system program.
func withholdsEnviron(int) bool { return false }

// machineID returns the hardware's UUID, or "".
func machineID() string {
	lib, err := loadLibproc()
	var id [16]byte
	if err != nil || lib.hostUUID(&id[0], &unix.Timespec{Sec: 1}) != 0 {
		return ""
	}
	return string(id[:])
}
