package installed

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// writer writes a listing. Several goroutines may add blocks.
type writer struct {
	lock   sync.Mutex
	buffer *bufio.Writer
	offset uint64
	size   int64
	count  int
	newest int64
}

// writeListing replaces gitDir's listing. list adds the blocks of the directories, and returns the roots.
// If it fails, the old listing stays.
func writeListing(gitDir, origin string, list func(*writer) ([]entry, error)) error {
	path := filepath.Join(gitDir, listingFile)
	if err := disk.Remove(path + ".new"); err != nil {
		return err
	}
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	w := &writer{buffer: bufio.NewWriterSize(file, 64<<10)}
	roots, err := list(w)
	if err == nil {
		err = w.finish(origin, roots)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	awaitTick(w.newest)
	if err := disk.Remove(filepath.Join(gitDir, relocationFile)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (w *writer) add(entries []entry) block {
	const blockSize = 4096
	data := encode(entries)
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, e := range entries {
		if !e.shared {
			w.size += (e.size + blockSize - 1) / blockSize * blockSize
			w.newest = max(w.newest, e.changed)
		}
	}
	added := block{Offset: w.offset, Length: uint32(len(data)), Checksum: crc32.ChecksumIEEE(data)}
	w.offset += uint64(len(data))
	w.count += len(entries)
	_, _ = w.buffer.Write(data) // Flush reports a failure
	return added
}

func (w *writer) finish(origin string, roots []entry) error {
	head := entry{name: origin, block: w.add(roots)}
	head.size, head.sum = w.size, uint64(w.count)
	if err := binary.Write(w.buffer, binary.LittleEndian, w.add([]entry{head})); err != nil {
		return err
	}
	_, _ = w.buffer.WriteString(magic) // Flush reports a failure
	return w.buffer.Flush()
}

// awaitTick waits until the filesystem's clock has passed a change time, so that the next change gets a later one.
func awaitTick(changed int64) {
	tick := 11 * time.Millisecond
	if changed%int64(time.Second) == 0 { // the filesystem keeps whole seconds
		tick += time.Second
	}
	time.Sleep(min(time.Until(time.Unix(0, changed).Add(tick)), tick))
}
