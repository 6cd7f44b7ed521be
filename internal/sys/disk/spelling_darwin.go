package disk

import (
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// storedSpelling asks the kernel how the directories of an existing path are spelled.
func storedSpelling(path string) string {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		parent := filepath.Dir(path)
		if parent == path {
			return path
		}
		return filepath.Join(storedSpelling(parent), filepath.Base(path))
	}
	defer unix.Close(fd)
	buffer := new([unix.PathMax]byte)
	var pinner runtime.Pinner
	pinner.Pin(buffer)
	defer pinner.Unpin()
	_, err = unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(buffer))))
	if stored := unix.ByteSliceToString(buffer[:]); err == nil && spelledAlike(stored, path) {
		return stored
	}
	return path
}
