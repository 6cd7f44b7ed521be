package checkpoint

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// object returns where an object is stored. An object is a file, a pack or a state, compressed and named by the id
// that git would give its bytes.
func (l Log) object(id string) string { return l.path("content", id) }

func objectID(idLength int, size int64, from io.Reader) (string, error) {
	hash := gitdir.NewHash(idLength)
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.Copy(hash, from)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// has reports whether an object is stored. An empty file, which a power cut may leave, does not count.
func (l Log) has(id string) bool {
	info, err := os.Stat(l.object(id))
	return err == nil && info.Size() > 0
}

// compressors are reused, since each takes a megabyte to set up.
var compressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return writer
}}

// write stores an object, whole or not at all.
func (l Log) write(id string, from io.Reader) error {
	if l.has(id) {
		return nil
	}
	partial, err := os.CreateTemp(l.path("content"), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	compressed := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressed)
	buffered := bufio.NewWriter(partial)
	compressed.Reset(buffered)
	_, err = io.Copy(compressed, from)
	if err := errors.Join(err, compressed.Close(), buffered.Flush(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), l.object(id))
}

// read copies an object's content. A damaged object fails gzip's checksum.
func (l Log) read(id string, to io.Writer) error {
	file, err := os.Open(l.object(id))
	if err != nil {
		return err
	}
	defer file.Close()
	from, err := gzip.NewReader(file)
	if err == nil {
		_, err = io.Copy(to, from)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", file.Name(), err)
	}
	return nil
}

// State reads a checkpoint's state.
func (l Log) State(record *Record) (*State, error) {
	var data bytes.Buffer
	if err := l.read(record.State, &data); err != nil {
		return nil, fault.New(fault.Damaged, "the checkpoint %s is damaged: %w", record.ID(), err).Try("choose another; see 'git agent-wt checkpoint --list %s'", l.key)
	}
	var state State
	return &state, json.Unmarshal(data.Bytes(), &state)
}

// writeFile makes a new file or link of stored content.
func (l Log) writeFile(path string, stored content) error {
	if stored.Mode == fs.ModeSymlink {
		var target strings.Builder
		if err := l.read(stored.ID, &target); err != nil {
			return err
		}
		return os.Symlink(target.String(), path)
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(l.read(stored.ID, to), to.Chmod(stored.Mode), to.Close())
}
