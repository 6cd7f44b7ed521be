//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// SealDir returns a seal for the directory as it is now. It reads nothing below the directory.
func SealDir(dir string) (Seal, error) {
	first, err := touchDir(dir)
	latest := first
	// Wait briefly for the filesystem's clock to tick, so that the newest files are older than the seal.
	for tries := 0; err == nil && latest == first && tries < 12; tries++ {
		time.Sleep(time.Millisecond)
		latest, err = touchDir(dir)
	}
	return latest, err
}

// touchDir sets a directory's change time, and keeps the modification time that build tools compare.
func touchDir(dir string) (Seal, error) {
	if err := os.Chtimes(dir, time.Now(), time.Time{}); err != nil {
		return Seal{}, err
	}
	var stat unix.Stat_t
	err := unix.Lstat(dir, &stat)
	return Seal{Inode: stat.Ino, At: stat.Ctim.Nano()}, err
}

var errSealBroken = errors.New("a file is newer than the seal")

// Intact reports whether dir is the sealed directory, and nothing in it has been added or changed since.
// The directory itself may have been renamed.
func (s Seal) Intact(dir string) bool {
	var top unix.Stat_t
	if unix.Lstat(dir, &top) != nil || top.Ino != s.Inode {
		return false
	}
	err := Walk(dir, func(_ string, parent *os.File, entries []fs.DirEntry) (enter []string, _ error) {
		for _, entry := range entries {
			var stat unix.Stat_t
			if unix.Fstatat(int(parent.Fd()), entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || stat.Ctim.Nano() >= s.At {
				return nil, errSealBroken
			}
			if entry.IsDir() {
				enter = append(enter, entry.Name())
			}
		}
		return enter, nil
	})
	return err == nil
}
