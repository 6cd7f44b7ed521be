//go:build !darwin

package disk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// storedSpelling spells the directories of an existing path as their parents list them. It goes up only as far
// as the filesystem accepts other spellings, so on most filesystems it costs one lookup.
func storedSpelling(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path {
		return path
	}
	others := []string{strings.ToUpper(name), strings.ToLower(name), norm.NFD.String(name), norm.NFC.String(name)}
	if at := slices.IndexFunc(others, func(other string) bool { return other != name }); at >= 0 {
		if !Exists(filepath.Join(parent, others[at])) {
			return path
		}
		if IsDir(path) {
			name = listedName(parent, name)
		}
	}
	return filepath.Join(storedSpelling(parent), name)
}

func listedName(dir, name string) string {
	entries, _ := os.ReadDir(dir) // the name then stays as it was typed
	listed := name
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
		if spelledAlike(entry.Name(), name) {
			listed = entry.Name()
		}
	}
	return listed
}
