//go:build unix

package proc

import (
	"os"
	"os/signal"
	"syscall"
)

// NotifyWake tells a channel of each call of Wake on this process.
func NotifyWake(woken chan<- os.Signal) { signal.Notify(woken, syscall.SIGCONT) }

// MakePipe makes a named pipe, and opens it for writing without waiting for a reader.
func MakePipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// OpenPipe opens a named pipe for reading. If its writer has died, it is empty.
func OpenPipe(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err == nil {
		err = syscall.SetNonblock(fd, false)
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
