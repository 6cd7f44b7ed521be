package proc

// PortBusy is not looked up on Windows.
func PortBusy(int) bool { return false }
