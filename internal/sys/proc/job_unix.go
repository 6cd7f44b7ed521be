//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Job is a command that runs as if the user had typed it.
//
// If the terminal's foreground job consists only of git and this process, the command gets the terminal to
// itself. Otherwise Ctrl-C would kill git even when the command handles it. In a pipeline or a script, other
// processes need the terminal too, so the command joins their process group.
type Job struct {
	pid          int
	ownsTerminal bool
}

// StartJob starts a command whose streams are all files.
func StartJob(cmd *exec.Cmd) (*Job, error) {
	job := &Job{ownsTerminal: cmd.Stdin == os.Stdin && term.IsTerminal(syscall.Stdout) && inForeground(syscall.Stdin) && aloneWithGit()}
	if job.ownsTerminal {
		cmd.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: syscall.Stdin}
	}
	defer attachBadge(cmd)()
	err := cmd.Start()
	if job.ownsTerminal {
		signal.Ignore(syscall.SIGTTOU) // or taking the terminal back would suspend us
	}
	if err != nil {
		job.takeTerminal()
		return nil, err
	}
	job.pid = cmd.Process.Pid
	return job, nil
}

func foregroundGroup(fd int) int {
	group, _ := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return int(int32(group))
}

func inForeground(fd int) bool { return foregroundGroup(fd) == syscall.Getpgrp() }

func aloneWithGit() bool {
	for process, _ := inspect(os.Getpid()); process.PID != syscall.Getpgrp(); {
		process, _ = inspect(process.parent)
		if process.Name != "git" {
			return false
		}
	}
	return true
}

func (j *Job) takeTerminal() {
	if group := foregroundGroup(syscall.Stdin); j.ownsTerminal && (group == j.pid || syscall.Kill(-group, 0) != nil) {
		_ = unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, syscall.Getpgrp())
	}
}

// Wait returns the exit code as a shell gives it.
func (j *Job) Wait() (int, error) {
	defer j.takeTerminal()
	defer reapOrphans(j.pid)()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(j.pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case status.Exited():
			return status.ExitStatus(), nil
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		case j.ownsTerminal:
			j.followSuspension()
		}
	}
}

// followSuspension passes a Ctrl-Z on to the shell, which knows only our job. It suspends our job, and
// continues the command when the shell continues us.
func (j *Job) followSuspension() {
	if !inForeground(syscall.Stdin) {
		j.takeTerminal()
		_ = syscall.Kill(0, syscall.SIGTSTP)
		// Give the signal time to arrive. It may stop another thread first, and without a shell it stops nothing.
		time.Sleep(100 * time.Millisecond)
	}
	if inForeground(syscall.Stdin) {
		_ = unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, j.pid)
	}
	_ = syscall.Kill(-j.pid, syscall.SIGCONT)
}

// Relay passes on a keyboard signal, unless the terminal has sent it to the command too.
func (j *Job) Relay(received os.Signal) {
	target := -j.pid
	if !j.ownsTerminal {
		if sharesKeyboard() {
			return
		}
		target = j.pid
	}
	_ = syscall.Kill(target, received.(syscall.Signal))
}

// sharesKeyboard reports whether a terminal sends Ctrl-C to our whole process group.
func sharesKeyboard() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	return inForeground(int(terminal.Fd()))
}
