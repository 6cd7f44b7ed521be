package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// LinkTree makes a tree of hard links to another's files. It appears whole or not at all.
func LinkTree(from, to string) error {
	partial := to + ".partial"
	if err := RemoveTree(partial); err != nil {
		return err
	}
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		link := partial + path[len(from):]
		switch entry.Type() {
		case fs.ModeDir:
			return os.Mkdir(link, 0o777)
		case 0:
			return os.Link(path, link)
		}
		return copyEntry(spot{name: path}, spot{name: link}, entry.Type())
	})
	if err != nil {
		return errors.Join(err, RemoveTree(partial))
	}
	return os.Rename(partial, to)
}

// OnlyLinksOf reports whether dir exists and holds no data of its own: each regular file in it is a hard link
// to the same path in other.
func OnlyLinksOf(dir, other string) bool {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !SameFile(path, other+path[len(dir):]) {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// SameFile reports whether two paths lead to one file or directory.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
