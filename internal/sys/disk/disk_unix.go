//go:build unix

package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// replace writes a temporary file beside path, and renames it over path. It names the temporary directory, so
// that renameio does not try the system's first. It calls fsync itself, because on macOS File.Sync also
// flushes the drive, which takes 5 to 20 ms.
func replace(path string, data []byte) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil {
		err = unix.Fsync(int(file.Fd()))
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func openDir(path string) (*os.File, error) {
	// os.Open would spend four more system calls on offering it to the poller.
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func allocated(info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}

// OwnedByUs reports whether the current user owns path.
func OwnedByUs(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && int(stat.Uid) == os.Geteuid()
}

// SameDevice reports whether two existing paths are on one filesystem.
func SameDevice(a, b string) bool {
	var first, second unix.Stat_t
	return unix.Stat(a, &first) == nil && unix.Stat(b, &second) == nil && first.Dev == second.Dev
}

// Writable reports whether we may create files in dir.
func Writable(dir string) bool {
	return unix.Access(dir, unix.W_OK|unix.X_OK) == nil
}

// Reading the umask means setting it, so do that before anything else runs.
var _ = Umask()

// Umask returns the permissions that new files lack.
var Umask = sync.OnceValue(func() fs.FileMode {
	mask := unix.Umask(0)
	unix.Umask(mask)
	return fs.FileMode(mask)
})

// NearlyFull reports whether writing more bytes would leave too little free space on dir's filesystem. The
// reserve is a twentieth of the filesystem, and at most 5 GB.
func NearlyFull(dir string, more int64) bool {
	var stat unix.Statfs_t
	if unix.Statfs(Nearest(dir), &stat) != nil {
		return false
	}
	free := int64(stat.Bavail) * int64(stat.Bsize)
	total := int64(stat.Blocks) * int64(stat.Bsize)
	return total > 0 && free-more < min(total/20, 5e9)
}

// Stamp returns a text that changes whenever the file does. It returns "" for a missing file, and for a file
// so new that a second change could get the same timestamp.
func Stamp(path string) string {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || time.Since(time.Unix(stat.Ctim.Unix())) < 2*time.Second {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Size, stat.Ctim.Nano(), stat.Mtim.Nano())
}
