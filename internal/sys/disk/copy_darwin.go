package disk

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func copyFile(from, to spot, filter fileFilter) error {
	if err := declineBySize(from, filter); err != nil {
		return err
	}
	if unix.Clonefile(from.path(), to.path(), unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyBytes(from.path(), to.path())
}

// CanClone reports whether files on dir's filesystem can share their blocks.
func CanClone(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && unix.ByteSliceToString(stat.Fstypename[:]) == "apfs"
}

// Clone makes a file that shares another's blocks, and is otherwise like any new file.
// The system call also copies flags and extended attributes, so a file that has any is refused.
func Clone(source *os.File, to string, mode fs.FileMode) error {
	var stat unix.Stat_t
	names := make([]byte, 1024)
	n, err := unix.Flistxattr(int(source.Fd()), names)
	if err := errors.Join(err, unix.Fstat(int(source.Fd()), &stat)); err != nil {
		return err
	}
	if stat.Flags != 0 || n > 0 && !isSystemAttribute(string(names[:n-1])) {
		return fs.ErrInvalid
	}
	if err := unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, to, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	now := time.Now()
	return errors.Join(os.Chmod(to, mode&^Umask()), os.Chtimes(to, now, now))
}
