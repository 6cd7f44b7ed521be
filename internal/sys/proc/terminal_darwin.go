package proc

import "golang.org/x/sys/unix"

func seatOf(pid int) (seat, bool) {
	const stopped = 4
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid {
		return seat{}, false
	}
	return seat{
		terminal: int64(info.Eproc.Tdev), group: int(info.Eproc.Pgid), foregroundGroup: int(info.Eproc.Tpgid),
		isStopped: info.Proc.P_stat == stopped,
	}, true
}
