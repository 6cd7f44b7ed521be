package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// openWatch collects inotify's events. Unlike access times, these do not depend on how the filesystem is mounted or
// on earlier reads, and they include a file that is opened to be cloned.
type openWatch struct {
	// watched has the paths of each watch. Links can give one directory several.
	watched       map[uint32][]string
	files, listed map[string]bool
	lost          bool
}

// watchOpens notes what is opened in the directories until stop is called. A file may stand among them.
func watchOpens(top string, dirs []string) (stop func() Reads, _ error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	events := os.NewFile(uintptr(fd), "inotify")
	w := openWatch{watched: map[uint32][]string{}, files: map[string]bool{}, listed: map[string]bool{}}
	for _, dir := range dirs {
		id, err := unix.InotifyAddWatch(fd, filepath.Join(top, dir), unix.IN_OPEN)
		if err == nil {
			w.watched[uint32(id)] = append(w.watched[uint32(id)], dir)
		} else if !Absent(err) {
			return nil, errors.Join(err, events.Close())
		}
	}
	paused := make(chan struct{})
	go func() { // the kernel's queue is short
		defer close(paused)
		w.readAll(events.Read, os.ErrDeadlineExceeded)
	}()
	return func() Reads {
		defer events.Close()
		if events.SetReadDeadline(time.Now()) != nil {
			return Reads{Lost: true}
		}
		<-paused
		w.readAll(func(buffer []byte) (int, error) { return unix.Read(fd, buffer) }, unix.EAGAIN)
		return Reads{Files: slices.Collect(maps.Keys(w.files)), Listed: slices.Collect(maps.Keys(w.listed)), Complete: !w.lost, Lost: w.lost}
	}, nil
}

// readAll notes events until read fails. Any error but end means that some may be missing.
func (w *openWatch) readAll(read func([]byte) (int, error), end error) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := read(buffer)
		if err != nil {
			w.lost = w.lost || !errors.Is(err, end)
			return
		}
		// An event is four numbers (watch, mask, cookie, length) and a padded name.
		for rest := buffer[:n]; len(rest) > 0; {
			size := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:size], "\x00")
			w.note(binary.NativeEndian.Uint32(rest), binary.NativeEndian.Uint32(rest[4:]), string(name))
			rest = rest[size:]
		}
	}
}

func (w *openWatch) note(watch, mask uint32, name string) {
	w.lost = w.lost || mask&unix.IN_Q_OVERFLOW != 0
	if mask&unix.IN_OPEN == 0 {
		return
	}
	for _, dir := range w.watched[watch] {
		if mask&unix.IN_ISDIR == 0 {
			w.files[path.Join(dir, name)] = true
		} else if name == "" {
			w.listed[dir] = true
		}
	}
}
