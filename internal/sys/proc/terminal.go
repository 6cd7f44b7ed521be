package proc

// seat is a process's place at its controlling terminal.
type seat struct {
	// terminal is the device's number.
	terminal               int64
	group, foregroundGroup int
	isStopped              bool
}

// HasKeyboardOf reports whether the process gets what is typed at the terminal of another process. For that it must
// belong to that terminal's foreground job, and must not be suspended.
func (id ID) HasKeyboardOf(pid int) bool {
	own, isKnown := seatOf(id.PID)
	other, isOtherKnown := seatOf(pid)
	if !isKnown || !isOtherKnown || id.Life() != Alive {
		return false
	}
	return own.terminal == other.terminal && own.group > 0 && own.group == own.foregroundGroup && !own.isStopped
}
