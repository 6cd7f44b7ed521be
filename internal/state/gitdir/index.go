package gitdir

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// The kinds of entry that are not plain files.
const (
	ModeSymlink   = 0o120000
	ModeSubmodule = 0o160000
)

// IndexStat is what git noted of a file. Git cuts each number to 32 bits.
type IndexStat struct {
	CtimeSec, CtimeNsec, MtimeSec, MtimeNsec uint32
	Inode, Size                              uint32
}

// IndexEntry is one tracked path. Path and ID are only valid during the call that receives them.
type IndexEntry struct {
	Path            []byte
	ID              []byte
	Mode            uint32
	Stat            IndexStat
	AssumeUnchanged bool
	SkipWorktree    bool
	// offset is where the entry begins in the file.
	offset int64
}

// IndexExtension is a block of data after the entries.
type IndexExtension struct {
	Name         string
	offset, size int64
}

// IndexExtensions are the blocks of one index.
type IndexExtensions []IndexExtension

// Has reports whether there is a block of that name.
func (e IndexExtensions) Has(name string) bool {
	return slices.ContainsFunc(e, func(block IndexExtension) bool { return block.Name == name })
}

// Partial reports whether the index has entries that ReadIndex did not see. A split index keeps some in
// another file, and a sparse index folds directories.
func (e IndexExtensions) Partial() bool {
	return e.Has("link") || e.Has("sdir")
}

// ReadIndex calls each for every entry in order. idLength is the length of an
// object id in hex. Memory does not grow with the index.
//
// The format is that of gitformat-index(5). We read it ourselves for the nanosecond times, which git stores
// but has no stable way to print.
func ReadIndex(path string, idLength int, each func(IndexEntry)) (IndexExtensions, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r := indexReader{in: bufio.NewReaderSize(file, 32<<10), idSize: idLength / 2}
	extensions, err := r.read(info.Size(), each)
	if err != nil {
		return nil, fmt.Errorf("reading the index %s: %w", path, err)
	}
	return extensions, nil
}

type indexReader struct {
	in      *bufio.Reader
	offset  int64
	idSize  int
	version uint32
	path    []byte
	id      []byte
	err     error
}

var errIndexFormat = errors.New("unknown format")

// take returns the next n bytes, or zeros once reading has failed.
func (r *indexReader) take(n int) []byte {
	data, err := r.in.Peek(n)
	if err != nil {
		r.err = io.ErrUnexpectedEOF
		return make([]byte, n)
	}
	_, _ = r.in.Discard(n) // cannot fail after Peek
	r.offset += int64(n)
	return data
}

func (r *indexReader) read(size int64, each func(IndexEntry)) (IndexExtensions, error) {
	header := r.take(12)
	r.version = binary.BigEndian.Uint32(header[4:])
	if string(header[:4]) != "DIRC" || r.version < 2 || r.version > 4 || r.idSize == 0 {
		return nil, errIndexFormat
	}
	for range binary.BigEndian.Uint32(header[8:]) {
		entry := r.entry()
		if r.err != nil {
			return nil, r.err
		}
		each(entry)
	}
	var extensions IndexExtensions
	end := size - int64(r.idSize)
	for r.offset < end && r.err == nil {
		start := r.offset
		head := r.take(8)
		name := string(head[:4])
		length := int(binary.BigEndian.Uint32(head[4:]))
		if _, err := r.in.Discard(length); err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		r.offset += int64(length)
		extensions = append(extensions, IndexExtension{Name: name, offset: start, size: r.offset - start})
	}
	if r.offset != end {
		return nil, errIndexFormat
	}
	return extensions, r.err
}

func (r *indexReader) entry() IndexEntry {
	start := r.offset
	fixed := r.take(40 + r.idSize + 2)
	field := func(n int) uint32 { return binary.BigEndian.Uint32(fixed[4*n:]) }
	flags := binary.BigEndian.Uint16(fixed[40+r.idSize:])
	r.id = append(r.id[:0], fixed[40:40+r.idSize]...)
	entry := IndexEntry{
		ID:              r.id,
		offset:          start,
		Mode:            field(6),
		Stat:            IndexStat{field(0), field(1), field(2), field(3), field(5), field(9)},
		AssumeUnchanged: flags&0x8000 != 0,
	}
	if flags&0x4000 != 0 {
		entry.SkipWorktree = binary.BigEndian.Uint16(r.take(2))&0x4000 != 0
	}
	shared := 0
	if r.version == 4 {
		shared = len(r.path) - r.varint()
	}
	rest, err := r.in.ReadSlice(0)
	if err != nil || shared < 0 || shared > len(r.path) {
		r.err = errIndexFormat
		return entry
	}
	r.offset += int64(len(rest))
	r.path = append(r.path[:shared], bytes.TrimSuffix(rest, []byte{0})...)
	if r.version < 4 {
		r.take(int(-(r.offset - start) & 7))
	}
	entry.Path = r.path
	return entry
}

// varint reads the offset encoding of gitformat-pack(5).
func (r *indexReader) varint() int {
	next := r.take(1)[0]
	value := int(next & 0x7f)
	for next&0x80 != 0 {
		next = r.take(1)[0]
		value = (value+1)<<7 | int(next&0x7f)
	}
	return value
}
