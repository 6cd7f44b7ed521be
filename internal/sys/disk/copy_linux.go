package disk

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
)

func (s spot) fd() int {
	if s.dir == nil {
		return unix.AT_FDCWD
	}
	return int(s.dir.Fd())
}

func (s spot) open(flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(s.fd(), s.name, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, s.failed("open", err)
		}
	}
}

func (s spot) failed(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: s.path(), Err: err}
}

// copyFile copies a regular file with its mode and time. It uses bare descriptors, because os.File would
// double the cost for the small files of a dependency tree.
func copyFile(from, to spot, filter fileFilter) error {
	source, err := from.open(unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(source)
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return from.failed("stat", err)
	}
	if filter == declineDatabases && sqlite.HasWholePages(stat.Size) {
		return errMayBeDatabase
	}
	target, err := to.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, stat.Mode&0o777)
	if err != nil {
		return err
	}
	err = transfer(source, target, stat.Size)
	if mode := stat.Mode &^ unix.S_IFMT; err == nil && mode != mode&0o777&^uint32(Umask()) {
		err = unix.Fchmod(target, mode)
	}
	err = cmp.Or(err, unix.Close(target))
	if err == nil {
		err = unix.UtimesNanoAt(to.fd(), to.name, []unix.Timespec{{Nsec: unix.UTIME_OMIT}, stat.Mtim}, 0)
	}
	return from.failed("copy", err)
}

// transfer copies size bytes between descriptors. It tries copy_file_range, which can share blocks, and falls
// back to sendfile, which also works across filesystems.
func transfer(source, target int, size int64) error {
	for size > 0 {
		most := int(min(size, 1<<30))
		n, err := unix.CopyFileRange(source, nil, target, nil, most, 0)
		if n <= 0 {
			n, err = unix.Sendfile(target, source, nil, most)
		}
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 0:
			return io.ErrUnexpectedEOF
		default:
			size -= int64(n)
		}
	}
	return nil
}

// CanClone reports whether files on dir's filesystem may be able to share their blocks.
func CanClone(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil &&
		slices.Contains([]uint32{unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC}, uint32(stat.Type))
}

// Clone makes a file that shares another's blocks, and is otherwise like any new file.
func Clone(source *os.File, to string, mode fs.FileMode) error {
	target, err := spot{name: to}.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, uint32(mode))
	if err != nil {
		return err
	}
	if err := cmp.Or(unix.IoctlFileClone(target, int(source.Fd())), unix.Close(target)); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return nil
}
