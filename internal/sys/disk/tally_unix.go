//go:build unix

package disk

import (
	"io/fs"
	"syscall"
)

// hardLinks identifies a file, and says how many names it has.
func hardLinks(info fs.FileInfo) (fileID, uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{device: uint64(stat.Dev), inode: uint64(stat.Ino)}, uint64(stat.Nlink)
}
