//go:build darwin || (linux && macproc)

package proc

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// HasMacTable is true where the process table shows neither mapped files nor the environment of system programs.
const HasMacTable = true

// badgeFD is the descriptor of a command's badge: an empty, deleted file whose name holds the command's marks.
// Children inherit it as they do the environment, and macOS shows it even for /bin/sh and /bin/sleep.
// Scripts use the numbers up to 9, and shells the next few.
const badgeFD = 19

// markVariables are the variables that callers give to Marked.
var markVariables = []string{commandVariable, "AGENT_WT_TASK", "AGENT_WT_CHECK_RUN", "AGENT_WT_LOCKS"}

func badgeWord(mark string) string { return "mark" + disk.TextDigest(mark)[:16] + "-" }

// attachBadge gives a command a badge for the marks in its environment. Call release once the command has started.
// After an error the command runs without a badge, so fewer of its processes can be proved to be its own.
func attachBadge(cmd *exec.Cmd) (release func()) {
	var words string
	for _, pair := range cmd.Environ() {
		if name, _, _ := strings.Cut(pair, "="); slices.Contains(markVariables, name) {
			words += badgeWord(pair)
		}
	}
	if words == "" {
		return func() {}
	}
	badge, err := os.CreateTemp("", "agent-wt-"+words)
	if err != nil {
		return func() {}
	}
	_ = os.Remove(badge.Name()) // an empty temporary file does no harm
	for fd := 3; fd < badgeFD; fd++ {
		cmd.ExtraFiles = append(cmd.ExtraFiles, inheritable(fd))
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, badge)
	return func() {
		for _, file := range cmd.ExtraFiles {
			_ = file.Close() // a nil file only returns an error
		}
	}
}

// inheritable returns a copy of a descriptor that our caller has left open for the command, or nil.
func inheritable(fd int) *os.File {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil
	}
	duplicate, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, badgeFD+1)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(duplicate), "inherited")
}

func hasBadge(pid int, mark string) bool {
	return strings.Contains(descriptorPath(pid, badgeFD), badgeWord(mark))
}
