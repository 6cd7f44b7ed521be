package proc

// seatOf knows nothing, since a console has no foreground job.
func seatOf(int) (seat, bool) { return seat{}, false }
