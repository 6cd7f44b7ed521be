//go:build unix

package sqlite

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// The locks here belong to an open file, and conflict with the per-process locks that SQLite takes. A per-process lock
// of ours would end as soon as any part of this program closed the same file.

// lockShared returns ErrBusy if someone holds an exclusive lock.
func lockShared(file *os.File, bytes span) error {
	err := unix.FcntlFlock(file.Fd(), setLock, bytes.request(unix.F_RDLCK))
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) || errors.Is(err, unix.EINTR) {
		return ErrBusy
	}
	return os.NewSyscallError("locking the database", err)
}

func unlock(file *os.File, bytes span) {
	_ = unix.FcntlFlock(file.Fd(), setLock, bytes.request(unix.F_UNLCK)) // closing the file unlocks it too
}

// isLocked reports whether someone holds an exclusive lock.
func isLocked(file *os.File, bytes span) (bool, error) {
	request := bytes.request(unix.F_RDLCK)
	err := unix.FcntlFlock(file.Fd(), getLock, request)
	return request.Type != unix.F_UNLCK, err
}

func (s span) request(kind int16) *unix.Flock_t {
	return &unix.Flock_t{Type: kind, Start: s.start, Len: s.length}
}
