package edit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// looks says how some files were at one moment. A file that was missing is nil.
type looks map[string]fs.FileInfo

func lookAt(top string, paths []string) looks {
	seen := make(looks, len(paths))
	for _, path := range paths {
		seen[path], _ = os.Lstat(filepath.Join(top, path))
	}
	return seen
}

// changed keeps the paths that have been written since, or that were not looked at.
func (l looks) changed(top string, paths []string) []string {
	now := lookAt(top, paths)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		was, wasSeen := l[path]
		is := now[path]
		if was == nil || is == nil {
			return wasSeen && was == is
		}
		return os.SameFile(was, is) && was.ModTime().Equal(is.ModTime()) && was.Size() == is.Size()
	})
}
