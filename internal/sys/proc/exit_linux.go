package proc

import (
	"errors"

	"golang.org/x/sys/unix"
)

// awaitExit blocks until one of the processes has ended, or until the descriptor cancel can be read.
func awaitExit(ids []ID, cancel int) error {
	watched := []unix.PollFd{{Fd: int32(cancel), Events: unix.POLLIN}}
	for _, id := range ids {
		fd, err := unix.PidfdOpen(id.PID, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		watched = append(watched, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	for allLive(ids) {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}
