package disk

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// spot is the place of a file: a name in an open directory, so that the kernel need not resolve the whole
// path again. If dir is nil, name is a whole path.
type spot struct {
	dir  *os.File
	name string
}

func (s spot) path() string {
	if s.dir == nil {
		return s.name
	}
	return filepath.Join(s.dir.Name(), s.name)
}

// Copy copies a file, a link or a tree to a name that does not exist yet, with
// modes and modification times, sharing blocks where the filesystem can.
// Sockets and pipes, which hold no data, are left out.
func Copy(ctx context.Context, from, to string) error { return copier{}.copy(ctx, from, to) }

// CopyLive is Copy for files that other programs may be using. An SQLite database becomes a single file that holds
// its committed state, and in a tree the companions of a database are left out.
func CopyLive(ctx context.Context, from, to string) error {
	return copier{isLive: true}.copy(ctx, from, to)
}

type copier struct{ isLive bool }

// fileFilter says which files copyFile copies.
type fileFilter bool

const (
	anyFile fileFilter = false
	// declineDatabases makes it return errMayBeDatabase, and write nothing, for a file that could be a database.
	declineDatabases fileFilter = true
)

func (c copier) copy(ctx context.Context, from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := c.copyOne(ctx, spot{name: from}, spot{name: to}, info.Mode().Type()); err != nil || !info.IsDir() {
		return err
	}
	return Walk(from, func(rel string, source *os.File, entries []fs.DirEntry) (enter []string, err error) {
		target, err := openDir(filepath.Join(to, rel))
		if err != nil {
			return nil, err
		}
		defer target.Close()
		for _, entry := range entries {
			if c.isLive && isCompanion(spot{source, entry.Name()}) {
				continue
			}
			err := c.copyOne(ctx, spot{source, entry.Name()}, spot{target, entry.Name()}, entry.Type())
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			if entry.IsDir() {
				enter = append(enter, entry.Name())
			}
		}
		// Set the mode and time last: a read-only directory could not be filled, and filling changes its time.
		info, err := source.Stat()
		if err != nil {
			return nil, err
		}
		return enter, copyMetadata(target.Name(), info)
	})
}

func (c copier) copyOne(ctx context.Context, from, to spot, kind fs.FileMode) error {
	if c.isLive && kind.IsRegular() {
		return copyFileOrDatabase(ctx, from, to)
	}
	return copyEntry(from, to, kind)
}

func copyEntry(from, to spot, kind fs.FileMode) error {
	switch kind {
	case 0:
		return copyFile(from, to, anyFile)
	case fs.ModeDir:
		return os.Mkdir(to.path(), 0o700)
	case fs.ModeSymlink:
		target, err := os.Readlink(from.path())
		if err != nil {
			return err
		}
		return os.Symlink(target, to.path())
	}
	return nil
}

func copyMetadata(to string, info fs.FileInfo) error {
	return errors.Join(os.Chmod(to, info.Mode()), os.Chtimes(to, time.Time{}, info.ModTime()))
}
