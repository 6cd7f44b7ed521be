//go:build unix

package checkout

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// provable is whether file metadata here can prove a file unchanged.
const provable = true

func changeTime(top string) (int64, fs.FileMode, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(top, &stat); err != nil {
		return 0, 0, err
	}
	info, err := os.Lstat(top)
	if err != nil {
		return 0, 0, err
	}
	return stat.Ctim.Nano(), info.Mode(), nil
}

type probe struct {
	takenAt    int64
	umask      uint32
	dirMode    uint32
	uid, gid   uint32
	attributes string
}

func newProbe(s *Snapshot, top fs.FileInfo, attributes string) probe {
	stat := top.Sys().(*syscall.Stat_t)
	umask := uint32(s.Recipe.Umask)
	// New directories inherit the setgid bit.
	dirMode := unix.S_IFDIR | 0o777&^umask | uint32(stat.Mode)&unix.S_ISGID
	return probe{takenAt: s.TakenAt, umask: umask, dirMode: dirMode, uid: stat.Uid, gid: stat.Gid, attributes: attributes}
}

// sameFile reports whether a file is provably as it was checked out. The proof is its change time, which
// every write, chmod, link and rename updates, and which no program can set. A file whose blob is given must
// also hash to it.
func (p probe) sameFile(dir *os.File, file *trackedFile) bool {
	var stat unix.Stat_t
	if unix.Fstatat(int(dir.Fd()), file.name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return false
	}
	mode, want := uint32(stat.Mode), unix.S_IFREG|0o666&^p.umask
	switch {
	case file.mode == gitdir.ModeSymlink:
		mode, want = mode&unix.S_IFMT, unix.S_IFLNK
	case file.mode&0o100 != 0:
		want = unix.S_IFREG | 0o777&^p.umask
	}
	if mode != want || stat.Nlink != 1 || stat.Ctim.Nano() >= p.takenAt || file.stat != indexStat(&stat) {
		return false
	}
	return file.blob == "" || sameContent(dir, file, stat.Size)
}

func sameContent(dir *os.File, file *trackedFile, size int64) bool {
	fd, err := unix.Openat(int(dir.Fd()), file.name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	opened := os.NewFile(uintptr(fd), file.name)
	defer opened.Close()
	return hashesTo(opened, size, []byte(file.blob))
}

var readBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// hashesTo reports whether the file's first size bytes are the blob with that id.
func hashesTo(file *os.File, size int64, id []byte) bool {
	buffer := readBuffers.Get().(*[128 << 10]byte)
	defer readBuffers.Put(buffer)
	hash := gitdir.NewHash(2 * len(id))
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.CopyBuffer(hash, io.LimitReader(file, size), buffer[:])
	return err == nil && bytes.Equal(hash.Sum(nil), id)
}

func indexStat(stat *unix.Stat_t) gitdir.IndexStat {
	return gitdir.IndexStat{
		CtimeSec: uint32(stat.Ctim.Sec), CtimeNsec: uint32(stat.Ctim.Nsec),
		MtimeSec: uint32(stat.Mtim.Sec), MtimeNsec: uint32(stat.Mtim.Nsec),
		Inode: uint32(stat.Ino), Size: uint32(stat.Size),
	}
}

// plainDir reports whether a directory has the mode, owner and attributes of a new one. It does not look at
// the entries.
func (p probe) plainDir(dir *os.File, name string) bool {
	var stat unix.Stat_t
	if unix.Fstatat(int(dir.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || uint32(stat.Mode) != p.dirMode || stat.Uid != p.uid || stat.Gid != p.gid {
		return false
	}
	if stat.Ctim.Nano() < p.takenAt {
		return true
	}
	// Adding an entry sets both times alike, so the directory's metadata changed after that. The change may
	// be one that we cannot read, such as an ACL on macOS.
	if stat.Ctim != stat.Mtim {
		return false
	}
	attributes, err := disk.DirAttributes(filepath.Join(dir.Name(), name))
	return err == nil && attributes == p.attributes
}
