package disk

import "golang.org/x/sys/unix"

// HidesMappedWrites reports whether a write through mmap can leave the times of a file in dir unchanged.
// A filesystem in memory never writes pages back, so it does not notice which of them were written to.
// A filesystem that cannot be identified counts as one.
func HidesMappedWrites(dir string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return true
	}
	kind := uint32(stat.Type)
	return kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC
}
