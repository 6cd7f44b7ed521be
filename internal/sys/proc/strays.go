package proc

import (
	"os"
)

// Session returns the id of our session, which the commands that we run share.
func Session() int {
	self, _ := inspect(os.Getpid())
	return self.session
}

// Strays lists the processes that a command of starter's has left in dir, although they carry no mark in their
// environment. A task runner may have filtered the environment, a server may have overwritten it, and macOS hides
// that of its own programs.
//
// A stray works in dir, is younger than starter, and has lost its parent. A shell or an editor that the user has
// opened there is no stray, since it has a parent, or else its own session and an ordinary environment.
func Strays(dir string, starter ID, session int) []ID {
	if starter.seenFrom(here()) != Alive {
		return nil
	}
	table, _ := Scan() // what cannot be seen cannot be proved ours
	var found []ID
	for _, process := range table.Working(dir) {
		if process.start >= starter.Start && process.isStray(session) {
			found = append(append(found, process.ID()), Descendants(process.PID)...)
		}
	}
	return found
}

func (p Process) isStray(session int) bool {
	parent, _ := inspect(p.parent)
	isAdopted := p.parent == 1 || parent.Name == "systemd"
	if p.session == session {
		return isAdopted || parent.session != session
	}
	// On macOS, the environment of the user's own programs can be unreadable too.
	return isAdopted && !HasMacTable && isUnreadable(environ(p.PID))
}
