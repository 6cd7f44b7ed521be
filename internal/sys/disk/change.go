package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// WriteAtomic replaces a file whole, and makes its directory.
func WriteAtomic(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return replace(path, data)
}

// Touch creates a file or sets its time to now.
func Touch(path string) error {
	if err := os.Chtimes(path, time.Time{}, time.Now()); !Absent(err) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o666)
}

// ModTime returns when path last changed, or the zero time.
func ModTime(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Move renames from to a new name, and makes that name's directory.
func Move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// Moving a directory rewrites its "..", which needs permission to write to it.
	info, statErr := os.Lstat(from)
	if statErr != nil || !info.IsDir() || os.Chmod(from, info.Mode()|0o200) != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return errors.Join(err, os.Chmod(from, info.Mode()))
	}
	return os.Chmod(to, info.Mode())
}

// RemoveTree is os.RemoveAll that also gets through read-only directories.
func RemoveTree(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700) // RemoveAll reports what this could not open
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Remove deletes a file or an empty directory, if it is there.
func Remove(path string) error {
	if err := os.Remove(path); !Absent(err) {
		return err
	}
	return nil
}

// RemoveWithEmptyParents deletes a path below top, and the directories that it leaves empty. It follows no link.
func RemoveWithEmptyParents(top, path string) error {
	if Obstructed(top, path) {
		return nil
	}
	err := os.RemoveAll(filepath.Join(top, path))
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if os.Remove(filepath.Join(top, dir)) != nil {
			break
		}
	}
	return err
}

// WhileWritable runs a change inside dir. If permission is denied, it makes dir writable, tries once more,
// and restores the mode.
func WhileWritable(dir string, change func() error) error {
	err := change()
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	info, statErr := os.Lstat(dir)
	if statErr != nil || !info.IsDir() || os.Chmod(dir, info.Mode()|0o700) != nil {
		return err
	}
	return errors.Join(change(), os.Chmod(dir, info.Mode()))
}

// WriteQuickly replaces a file atomically, but does not wait for the disk. Use it for state that a power cut
// would make obsolete anyway. The caller must hold a lock, because the temporary name is fixed.
func WriteQuickly(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
