package sqlite

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lockShared returns ErrBusy if someone holds an exclusive lock.
func lockShared(file *os.File, bytes span) error {
	const flags = windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, uint32(bytes.length), 0, bytes.position())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrBusy
	}
	return os.NewSyscallError("locking the database", err)
}

func unlock(file *os.File, bytes span) {
	// Closing the file unlocks it too, though not at once.
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, uint32(bytes.length), 0, bytes.position())
}

// isLocked reports whether someone holds an exclusive lock. Windows can only tell by trying.
func isLocked(file *os.File, bytes span) (bool, error) {
	err := lockShared(file, bytes)
	if errors.Is(err, ErrBusy) {
		return true, nil
	}
	if err == nil {
		unlock(file, bytes)
	}
	return false, err
}

func (s span) position() *windows.Overlapped { return &windows.Overlapped{Offset: uint32(s.start)} }
