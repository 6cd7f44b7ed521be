package proc

import (
	"slices"
	"strings"
)

var shells = []string{"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "tcsh", "nu", "pwsh"}

// JobIn returns a program that works in dir, followed by the launchers there through which it was started.
// It also returns the shell that has started that job, if a shell has. The job is empty for a program that
// works elsewhere.
func (t Table) JobIn(dir string, program ID) (job []ID, shell ID) {
	working, callers := t.Working(dir), t.Callers()
	find := func(pid int) (Process, bool) {
		at := slices.IndexFunc(working, func(p Process) bool { return p.PID == pid && !callers[pid] })
		if at < 0 {
			return Process{}, false
		}
		return working[at], true
	}
	last, found := find(program.PID)
	if !found || last.ID() != program {
		return nil, ID{}
	}
	for {
		job = append(job, last.ID())
		parent, found := find(last.parent)
		switch {
		case found && slices.Contains(shells, strings.TrimPrefix(parent.Name, "-")):
			return job, parent.ID()
		case !found || !parent.isLauncherOf(last):
			return job, ID{}
		}
		last = parent
	}
}

// isLauncherOf reports whether p has done nothing but start its child, as the script of an npm package does.
// An editor gives the programs in its terminals a process group of their own.
func (p Process) isLauncherOf(child Process) bool {
	hasOneChild := len(Descendants(p.PID)) == len(Descendants(child.PID))+1
	return p.group != 0 && p.group == child.group && hasOneChild
}
