package proc

import (
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Orphans are the processes with a hidden environment in the session of a leader that has ended.
// They may be strangers: once a session is empty, another one can get its number.
type Orphans []Process

// OrphansOf lists the orphans of a session's leader. There are none unless HasMacTable is true.
func OrphansOf(leader ID) Orphans {
	if !HasMacTable || leader.PID == 0 || !leader.sharesPIDs(here()) {
		return nil
	}
	if _, isRunning := inspect(leader.PID); isRunning {
		return nil
	}
	var found Orphans
	for pid := range everyPID {
		process, ok := inspect(pid)
		if ok && process.session == leader.PID && process.start >= leader.Start && isUnreadable(environ(pid)) {
			found = append(found, process)
		}
	}
	return found
}

// Proved returns all orphans and their descendants if their session is the task's, and otherwise none.
// It is the task's if it holds one of the task's known processes, or if an orphan works in dir, which may be "".
func (o Orphans) Proved(known []ID, dir string) []ID {
	if len(o) == 0 {
		return nil
	}
	isInSession := func(id ID) bool {
		process, _ := inspect(id.PID)
		return process.ID() == id && process.session == o[0].session
	}
	if !slices.ContainsFunc(known, isInSession) && !o.workIn(dir) {
		return nil
	}
	var found []ID
	for _, orphan := range o {
		found = append(append(found, orphan.ID()), Descendants(orphan.PID)...)
	}
	return found
}

func (o Orphans) workIn(dir string) bool {
	if dir == "" {
		return false
	}
	table, _ := Scan() // without a table there is no proof
	return slices.ContainsFunc(table, func(p Process) bool {
		return disk.Holds(dir, p.cwd) && slices.ContainsFunc(o, func(orphan Process) bool { return orphan.PID == p.PID })
	})
}

// isUnreadable reports whether an environment was hidden, cleared or overwritten, and so cannot show a mark.
func isUnreadable(variables []string) bool {
	return !slices.ContainsFunc(variables, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
}
