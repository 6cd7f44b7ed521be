package proc

// seat is a process's place at its controlling terminal.
type seat struct {
	// terminal is the device's number.
	terminal               int64
	group, foregroundGroup int
	isStopped              bool
}

// SharesTerminalWith reports whether the process is alive, and has the same terminal as another process.
func (id ID) SharesTerminalWith(pid int) bool {
	own, isKnown := seatOf(id.PID)
	other, isOtherKnown := seatOf(pid)
	return isKnown && isOtherKnown && own.terminal == other.terminal && id.Life() == Alive
}

// HasKeyboardOf reports whether the process gets what is typed at the terminal of another process. For that it must
// belong to that terminal's foreground job, and must not be suspended.
func (id ID) HasKeyboardOf(pid int) bool {
	own, _ := seatOf(id.PID)
	return id.SharesTerminalWith(pid) && own.group > 0 && own.group == own.foregroundGroup && !own.isStopped
}
