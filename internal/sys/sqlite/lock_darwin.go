package sqlite

// These are F_OFD_SETLK and F_OFD_GETLK of <sys/fcntl.h>, which package unix lacks for macOS.
const (
	setLock = 90
	getLock = 92
)
