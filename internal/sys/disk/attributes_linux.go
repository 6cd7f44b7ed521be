package disk

import "golang.org/x/sys/unix"

// flags returns the flags that chattr shows. It leaves out the flags that a filesystem sets as a directory grows.
func flags(fd int, _ *unix.Stat_t) uint32 {
	const hashIndexed, extents, inlineData = 0x1000, 0x80000, 0x10000000
	set, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS) // many filesystems have none
	return set &^ (hashIndexed | extents | inlineData)
}

// ExcludeFromBackups is for Time Machine, which only macOS has.
func ExcludeFromBackups(string) {}
