//go:build unix

package installed

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// call makes a system call on an entry of the directory, again if a signal interrupts it.
func (d dir) call(op, name string, do func(fd int) error) error {
	for {
		err := do(int(d.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: d.fullPath(name), Err: err}
		}
	}
}

// stat returns an entry's metadata and its number of hard links. It follows no symbolic link.
func (d dir) stat(name string) (metadata, uint64, error) {
	var s unix.Stat_t
	err := d.call("stat", name, func(fd int) error { return unix.Fstatat(fd, name, &s, unix.AT_SYMLINK_NOFOLLOW) })
	return metadata{
		mode: fileMode(uint32(s.Mode)), owner: uint64(s.Uid)<<32 | uint64(s.Gid), inode: uint64(s.Ino),
		size: s.Size, modified: s.Mtim.Nano(), changed: s.Ctim.Nano(),
	}, uint64(s.Nlink), err
}

func fileMode(raw uint32) fs.FileMode {
	mode := fs.FileMode(raw) & fs.ModePerm
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if raw&(unix.S_ISVTX<<i) != 0 {
			mode |= special
		}
	}
	switch raw & unix.S_IFMT {
	case unix.S_IFREG:
		return mode
	case unix.S_IFDIR:
		return mode | fs.ModeDir
	case unix.S_IFLNK:
		return mode | fs.ModeSymlink
	}
	return mode | fs.ModeIrregular
}

func (d dir) open(name string, flags int) (*os.File, error) {
	var opened int
	err := d.call("open", name, func(fd int) (err error) {
		opened, err = unix.Openat(fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(opened), d.fullPath(name)), nil
}

func (d dir) openFile(name string) (*os.File, error) { return d.open(name, 0) }

func (d dir) openDir(name string) (dir, error) {
	file, err := d.open(name, unix.O_DIRECTORY)
	return dir{file, d.relPath(name)}, err
}

func (d dir) mkdir(name string, mode fs.FileMode) error {
	return d.call("mkdir", name, func(fd int) error { return unix.Mkdirat(fd, name, uint32(mode.Perm())) })
}

func (d dir) symlink(name, target string) error {
	return d.call("symlink", name, func(fd int) error { return unix.Symlinkat(target, fd, name) })
}

// link makes a hard link to the file of the same name in another directory.
func (d dir) link(name string, from dir) error {
	return d.call("link", name, func(fd int) error { return unix.Linkat(int(from.Fd()), name, fd, name, 0) })
}
