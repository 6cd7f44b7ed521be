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
// When git and we are all of the terminal's foreground job, the command gets
// the terminal to itself: git dies of a Ctrl-C that reaches it, whatever the
// command makes of it. In a pipeline or a script the others need the terminal
// too, and the command joins their process group.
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

// followSuspension suspends our own job, which is the one that the shell knows, and later continues the command.
func (j *Job) followSuspension() {
	if !inForeground(syscall.Stdin) {
		j.takeTerminal()
		_ = syscall.Kill(0, syscall.SIGTSTP)
		time.Sleep(100 * time.Millisecond) // the signal may stop another thread first, and without a shell it stops none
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
