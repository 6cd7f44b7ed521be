package installed

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// A listing has one block for each directory, with its entries sorted by name. A directory's entry says where its
// block is, so a walk holds only the directories that it stands in. The block of the roots comes last but one.
// The last block has one entry, which leads to the roots. Its name is the origin, its size the total size, and its
// sum the number of entries. A trailer says where that block is.
const (
	magic       = "agent-wt installed 1\n"
	trailerSize = int64(16 + len(magic))
)

// metadata is what the filesystem says of a file. Times are in nanoseconds.
type metadata struct {
	mode              fs.FileMode
	owner, inode      uint64
	size              int64
	modified, changed int64
}

// entry is a listed file, link or directory. The name of a root is its path.
type entry struct {
	name string
	metadata
	shared bool
	// sum is the checksum of a file that is not shared, on a filesystem where a write can leave its times alone.
	sum    uint64
	target string
	block  block
}

// block is the place and checksum of a directory's entries.
type block struct {
	Offset   uint64
	Length   uint32
	Checksum uint32
}

func find(entries []entry, name string) *entry {
	byName := func(e entry, name string) int { return strings.Compare(e.name, name) }
	at, found := slices.BinarySearchFunc(entries, name, byName)
	if !found {
		return nil
	}
	return &entries[at]
}

func encode(entries []entry) []byte {
	data := make([]byte, 0, 80*len(entries))
	for _, e := range entries {
		var shared uint64
		if e.shared {
			shared = 1
		}
		for _, number := range [...]uint64{
			uint64(e.mode), e.owner, e.inode,
			uint64(e.size), uint64(e.modified), uint64(e.changed),
			shared, e.sum,
			e.block.Offset, uint64(e.block.Length), uint64(e.block.Checksum),
			uint64(len(e.name)), uint64(len(e.target)),
		} {
			data = binary.AppendUvarint(data, number)
		}
		data = append(data, e.name...)
		data = append(data, e.target...)
	}
	return data
}

func decode(data []byte) ([]entry, error) {
	const usualLength = 40
	entries := make([]entry, 0, len(data)/usualLength+1)
	for len(data) > 0 {
		var n [13]uint64
		for i := range n {
			number, length := binary.Uvarint(data)
			if length <= 0 {
				return nil, ErrNoListing
			}
			n[i], data = number, data[length:]
		}
		nameLength, targetLength := n[11], n[12]
		if nameLength > uint64(len(data)) || targetLength > uint64(len(data))-nameLength {
			return nil, ErrNoListing
		}
		entries = append(entries, entry{
			name: string(data[:nameLength]),
			metadata: metadata{
				mode: fs.FileMode(n[0]), owner: n[1], inode: n[2],
				size: int64(n[3]), modified: int64(n[4]), changed: int64(n[5]),
			},
			shared: n[6] == 1,
			sum:    n[7],
			target: string(data[nameLength : nameLength+targetLength]),
			block:  block{Offset: n[8], Length: uint32(n[9]), Checksum: uint32(n[10])},
		})
		data = data[nameLength+targetLength:]
	}
	return entries, nil
}

// listing is a listing that is open for reading.
type listing struct {
	file   *os.File
	length uint64
	origin string
	size   int64
	count  int
	roots  []entry
}

func openListing(gitDir string) (*listing, error) {
	file, err := os.Open(filepath.Join(gitDir, listingFile))
	if disk.Absent(err) {
		return nil, ErrNoListing
	}
	if err != nil {
		return nil, err
	}
	l := &listing{file: file}
	if err := l.readRoots(); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *listing) readRoots() error {
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	trailer := make([]byte, trailerSize)
	_, err = l.file.ReadAt(trailer, info.Size()-trailerSize)
	if err != nil || !strings.HasSuffix(string(trailer), magic) {
		return ErrNoListing
	}
	var last block
	if _, err := binary.Decode(trailer, binary.LittleEndian, &last); err != nil {
		return err
	}
	l.length = uint64(info.Size())
	head, err := l.read(last)
	if err != nil || len(head) != 1 {
		return ErrNoListing
	}
	l.origin, l.size, l.count = head[0].name, head[0].size, int(head[0].sum)
	l.roots, err = l.read(head[0].block)
	return err
}

func (l *listing) read(b block) ([]entry, error) {
	if b.Offset+uint64(b.Length) > l.length {
		return nil, ErrNoListing
	}
	data := make([]byte, b.Length)
	if _, err := l.file.ReadAt(data, int64(b.Offset)); err != nil || crc32.ChecksumIEEE(data) != b.Checksum {
		return nil, ErrNoListing
	}
	return decode(data)
}

func (l *listing) close() { _ = l.file.Close() } // it was only read
