//go:build unix

package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// DirAttributes describes what new files may inherit from a directory, apart from its mode: its group, flags
// and extended attributes.
func DirAttributes(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return "", err
	}
	description := fmt.Sprintf("group %d, flags %x", stat.Gid, flags(fd, &stat))
	buffer := make([]byte, 64<<10)
	n, err := unix.Flistxattr(fd, buffer)
	if errors.Is(err, unix.ENOTSUP) {
		return description, nil
	}
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(strings.SplitSeq(string(buffer[:n]), "\x00")) {
		if name == "" || isSystemAttribute(name) {
			continue
		}
		n, err := unix.Fgetxattr(fd, name, buffer)
		if err != nil {
			return "", err
		}
		description += fmt.Sprintf(", %q %x", name, buffer[:n])
	}
	return description, nil
}

// isSystemAttribute reports whether the system sets an extended attribute by itself. Such attributes differ
// between directories that are otherwise alike.
func isSystemAttribute(name string) bool {
	return name == "com.apple.provenance" || strings.HasPrefix(name, "trusted.overlay.")
}
