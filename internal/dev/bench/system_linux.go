package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes detached descendants our children once their parents end.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// awaitOrphans waits until no descendant is left, and returns the CPU time of all so far.
func awaitOrphans() time.Duration {
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			break
		}
	}
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// trace follows cmd and its descendants to their ends. Rusage would not do for
// memory: it gives a process the peak of any child, and git's is the larger.
func trace(cmd *exec.Cmd, watched string, f *footprint) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { _ = cmd.Process.Release() }()
	var failure error
	for first := true; ; {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return failure
		}
		if err != nil {
			continue
		}
		signal := 0
		switch {
		case !status.Stopped():
			if pid == cmd.Process.Pid && status.ExitStatus() != 0 {
				failure = fmt.Errorf("exit code %d", status.ExitStatus())
			}
			continue
		case first:
			first = false
			failure = unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACEFORK|unix.PTRACE_O_TRACEVFORK|
				unix.PTRACE_O_TRACEEXEC|unix.PTRACE_O_TRACEEXIT)
		case status.TrapCause() == unix.PTRACE_EVENT_EXEC:
			f.children++
		case status.TrapCause() == unix.PTRACE_EVENT_EXIT:
			f.notePeak(pid, watched)
		case status.StopSignal() != unix.SIGTRAP && status.StopSignal() != unix.SIGSTOP:
			signal = int(status.StopSignal())
		}
		_ = unix.PtraceCont(pid, signal) // it may have been killed meanwhile
	}
}

func (f *footprint) notePeak(pid int, watched string) {
	dir := fmt.Sprintf("/proc/%d/", pid)
	if program, _ := os.Readlink(dir + "exe"); program != watched {
		return
	}
	status, _ := os.ReadFile(dir + "status")
	cmdline, _ := os.ReadFile(dir + "cmdline")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	if _, err := fmt.Sscan(line, &kilobytes); err == nil && kilobytes<<10 > f.peak {
		_, args, _ := strings.Cut(string(cmdline), "\x00")
		f.peak = kilobytes << 10
		f.peakIn, _, _ = strings.Cut(args, "\x00")
	}
}

// listedDuring counts the directories whose entries anyone reads while step runs.
func listedDuring(dirs []string, step func()) (listed int, err error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	for _, dir := range dirs {
		if _, err := unix.InotifyAddWatch(fd, dir, unix.IN_ACCESS); err != nil {
			return 0, err
		}
	}
	step()
	seen := map[uint32]bool{}
	buffer := make([]byte, 1<<16)
	for {
		n, err := unix.Read(fd, buffer)
		if errors.Is(err, unix.EAGAIN) {
			return len(seen), nil
		}
		if err != nil {
			return 0, err
		}
		for events := buffer[:n]; len(events) > 0; {
			// An event without a name is about the watched directory itself.
			watch, nameLength := binary.NativeEndian.Uint32(events), binary.NativeEndian.Uint32(events[12:])
			if nameLength == 0 {
				seen[watch] = true
			}
			events = events[unix.SizeofInotifyEvent+nameLength:]
		}
	}
}
