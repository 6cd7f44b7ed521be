//go:build macproc

// The build tag macproc gives Linux the process table of macOS, so that tests can run the code that a Mac runs.
// This file stands in for the few answers that come from the Mac's kernel.

package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const lsofProgram = "lsof"

func mayHaveHiddenCwd(int, error) bool { return false }

// withholdsEnviron reports whether a process runs a program that is part of macOS, whose environment is hidden there.
func withholdsEnviron(pid int) bool {
	program, _ := os.Readlink(procPath(pid, "exe"))
	isInSystemDir := slices.Contains([]string{"/bin", "/usr/bin"}, filepath.Dir(program))
	return isInSystemDir && !slices.Contains([]string{"git", "tmux"}, filepath.Base(program))
}

func descriptorPath(pid, fd int) string {
	path, _ := os.Readlink(procPath(pid, "fd/"+strconv.Itoa(fd)))
	return path
}

func openFilesOf(pid int) (files []openFile) {
	for _, fd := range names(procPath(pid, "fd")) {
		link := procPath(pid, "fd/"+fd)
		path, pathErr := os.Readlink(link)
		if info, err := os.Lstat(link); err == nil && pathErr == nil {
			files = append(files, openFile{path: path, fd: fd, isWritable: info.Mode()&0o200 != 0})
		}
	}
	return files
}
