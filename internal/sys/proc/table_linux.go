//go:build !macproc

package proc

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// openFile is a descriptor, by its number, and what it leads to.
type openFile struct {
	path string
	fd   string
}

func pids() []int {
	var list []int
	for _, name := range names("/proc") {
		if name[0] <= '9' {
			pid, _ := strconv.Atoi(name)
			list = append(list, pid)
		}
	}
	return list
}

// hidden reports whether a process exists although /proc does not show it, as when /proc is mounted with hidepid.
func hidden(pid int) bool {
	return errors.Is(unix.Kill(pid, 0), unix.EPERM) && !disk.Exists(procPath(pid, "stat"))
}

func environ(pid int) []string {
	data, _ := os.ReadFile(procPath(pid, "environ"))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

// exiting reports whether a process is so close to its end that its environment can no longer be read.
func exiting(pid int) bool {
	_, err := os.Readlink(procPath(pid, "exe"))
	return disk.Absent(err)
}

// Scan reads the working directory and open files of every process that we may see.
func Scan() (Table, error) {
	var table Table
	buffer := make([]byte, 2*unix.PathMax)
	link := func(dir int, name string) (string, error) {
		n, err := unix.Readlinkat(dir, name, buffer)
		return string(buffer[:max(n, 0)]), err
	}
	for _, pid := range pids() {
		if _, err := link(unix.AT_FDCWD, procPath(pid, "exe")); disk.Absent(err) { // exiting, or a kernel thread
			continue
		}
		process := Process{PID: pid}
		process.cwd, _ = link(unix.AT_FDCWD, procPath(pid, "cwd"))
		// Looking each descriptor up from its open directory spares the kernel most of its work.
		if dir, err := unix.Open(procPath(pid, "fd"), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			descriptors := os.NewFile(uintptr(dir), "fd")
			fds, _ := descriptors.Readdirnames(-1)
			for _, fd := range fds {
				if path, err := link(dir, fd); err == nil {
					process.files = append(process.files, openFile{path: path, fd: fd})
				}
			}
			descriptors.Close()
		}
		table = append(table, process)
	}
	if len(table) == 0 {
		return nil, errors.New("/proc is not mounted, so running processes cannot be seen")
	}
	return table, nil
}

// writes reports whether a file is open for writing, which the mode of its link in /proc shows.
func (p Process) writes(file openFile) bool {
	info, err := os.Lstat(procPath(p.PID, "fd/"+file.fd))
	return err == nil && info.Mode()&0o200 != 0
}

// mounts reports whether any process, even in another user's container, has dir mounted. It searches the
// mount tables for the last element of dir, which must be unique.
func (t Table) mounts(dir string) bool {
	seen := map[string]bool{}
	return slices.ContainsFunc(t, func(p Process) bool {
		namespace, err := os.Readlink(procPath(p.PID, "ns/mnt"))
		if err == nil && seen[namespace] {
			return false
		}
		seen[namespace] = true
		table, _ := os.ReadFile(procPath(p.PID, "mountinfo"))
		return bytes.Contains(table, []byte("/"+filepath.Base(dir)))
	})
}

// maps reports whether any process has a file in dir mapped into memory. A mapping needs no open descriptor.
func (t Table) maps(dir string) bool {
	return slices.ContainsFunc(t, func(p Process) bool {
		mapped, _ := os.ReadFile(procPath(p.PID, "maps"))
		return bytes.Contains(mapped, []byte(" "+dir+"/"))
	})
}
