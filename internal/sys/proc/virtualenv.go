package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// MainVirtualEnv finds a virtualenv of the main checkout that the worktree at top would inherit. active is
// that virtualenv, or "". own is the virtualenv at the same place in the worktree, if there is one.
func MainVirtualEnv(main, top string) (active, own string) {
	active = os.Getenv("VIRTUAL_ENV")
	if active == "" || top == "" {
		return "", ""
	}
	real := disk.Canonical(active)
	if !disk.Within(main, real) || disk.Within(top, real) {
		return "", ""
	}
	own = top + real[len(main):]
	if disk.Exists(filepath.Join(own, "pyvenv.cfg")) {
		return active, own
	}
	return active, ""
}

// SwitchVirtualEnv returns environ with the virtualenv to active in place of from. If to is "", none is active.
func SwitchVirtualEnv(environ []string, from, to string) []string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return disk.Within(from, dir) })
	environ = Without(environ, "VIRTUAL_ENV", "PATH")
	if to != "" {
		dirs = slices.Insert(dirs, 0, filepath.Join(to, "bin"))
		environ = append(environ, "VIRTUAL_ENV="+to)
	}
	return append(environ, "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
}
