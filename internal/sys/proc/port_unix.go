//go:build unix

package proc

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// PortBusy reports whether a server has the port. It binds without listening, so no firewall asks about it.
func PortBusy(port int) bool {
	isBound := func(family int, address unix.Sockaddr) bool {
		syscall.ForkLock.RLock() // a child must not inherit the socket
		defer syscall.ForkLock.RUnlock()
		fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
		if err != nil {
			return false
		}
		defer unix.Close(fd)
		return errors.Is(unix.Bind(fd, address), unix.EADDRINUSE)
	}
	return isBound(unix.AF_INET, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) ||
		isBound(unix.AF_INET6, &unix.SockaddrInet6{Port: port, Addr: [16]byte{15: 1}})
}
