package proc

import (
	"errors"

	"golang.org/x/sys/unix"
)

// awaitExit blocks until one of the processes has ended, or until the descriptor cancel can be read.
func awaitExit(ids []ID, cancel int) error {
	queue, err := unix.Kqueue()
	if err != nil {
		return err
	}
	defer unix.Close(queue)
	watched := []unix.Kevent_t{{Ident: uint64(cancel), Filter: unix.EVFILT_READ, Flags: unix.EV_ADD}}
	for _, id := range ids {
		watched = append(watched, unix.Kevent_t{
			Ident: uint64(id.PID), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT,
		})
	}
	if _, err := unix.Kevent(queue, watched, nil, nil); err != nil {
		return err
	}
	for allLive(ids) {
		if _, err := unix.Kevent(queue, nil, make([]unix.Kevent_t, 1), nil); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}
