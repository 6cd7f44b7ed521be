package disk

import "golang.org/x/sys/unix"

// flags are those of chattr, without the ones that a filesystem sets as a directory grows.
func flags(fd int, _ *unix.Stat_t) uint32 {
	const hashIndexed, extents, inlineData = 0x1000, 0x80000, 0x10000000
	set, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS) // many filesystems have none
	return set &^ (hashIndexed | extents | inlineData)
}

// ExcludeFromBackups is for Time Machine, which only macOS has.
func ExcludeFromBackups(string) {}
