// Package disk holds the file operations that the standard library lacks.
// Walks and copies never follow symbolic links.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/unicode/norm"
)

// StartDir is the directory in which this process began.
var StartDir = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	if err != nil {
		return os.Getenv("PWD")
	}
	return Canonical(dir)
})

// From resolves path against dir, unless it is absolute.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Canonical resolves the symbolic links in as much of path as exists. Where the filesystem ignores case or
// Unicode form, it also spells each directory as it is stored, so that a directory has one canonical path.
func Canonical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return storedSpelling(resolved)
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Canonical(parent), filepath.Base(path))
}

// ExpandHome replaces a leading ~ with the home directory.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// XDG returns the directory that an XDG variable names, or its default under the home directory.
func XDG(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return ExpandHome("~/" + underHome)
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Exists reports whether path may exist. It returns false only when path is certainly not there.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !Absent(err)
}

// Absent reports whether err says that there is no such file.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// IsDir reports whether path leads to a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Nearest returns path, or its closest ancestor that exists.
func Nearest(path string) string {
	for !Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

// Obstructed reports whether something other than a directory, such as a
// symbolic link, stands on the way from top to the slash-separated rel.
func Obstructed(top, rel string) bool {
	for at, r := range rel {
		if r != '/' {
			continue
		}
		if info, err := os.Lstat(filepath.Join(top, rel[:at])); err != nil || !info.IsDir() {
			return !errors.Is(err, fs.ErrNotExist)
		}
	}
	return false
}

// Holds reports whether path is dir or lies below it. Unlike Within, it accepts another case or Unicode form
// of dir, if the filesystem takes both for the same directory.
func Holds(dir, path string) bool {
	if Within(dir, path) {
		return true
	}
	const separator = string(filepath.Separator)
	depth := strings.Count(dir, separator)
	if dir == "" || strings.Count(path, separator) < depth {
		return false
	}
	for strings.Count(path, separator) > depth {
		path = path[:strings.LastIndex(path, separator)]
	}
	return SamePath(path, dir)
}

// SamePath reports whether two paths are equal, or are spellings of one path on a filesystem that ignores case or
// Unicode form.
func SamePath(a, b string) bool { return a == b || spelledAlike(a, b) && SameFile(a, b) }

func spelledAlike(a, b string) bool { return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b)) }
