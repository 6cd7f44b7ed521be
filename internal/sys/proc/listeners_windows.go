package proc

// Listeners are not looked up on Windows.
func listeningSockets() []socket { return nil }

func processesOf([]socket) map[socket]Process { return nil }
