package gitdir

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"os"
	"time"
)

// StatIndex is an index in memory, whose stat data can be set directly. Git itself would read each file to refresh it.
type StatIndex struct {
	path     string
	data     []byte
	idLength int
	// Files are its regular files.
	Files []IndexFile
}

// IndexFile is an entry of a StatIndex.
type IndexFile struct {
	Path         string
	IsExecutable bool
	ID           []byte
	stat         []byte
}

// LoadStatIndex reads a git dir's index.
func LoadStatIndex(dir string, idLength int) (*StatIndex, error) {
	index := &StatIndex{path: Index(dir), idLength: idLength}
	var err error
	if index.data, err = os.ReadFile(index.path); err != nil {
		return nil, err
	}
	const statSize = 40
	_, err = ReadIndex(index.path, idLength, func(entry IndexEntry) {
		if raw := index.data[entry.offset:]; entry.Mode != ModeSymlink && entry.Mode != ModeSubmodule {
			index.Files = append(index.Files, IndexFile{string(entry.Path), entry.Mode&0o100 != 0, raw[statSize : statSize+idLength/2], raw[:statSize]})
		}
	})
	return index, err
}

// Note stores a file's stat data in the entry, so that git takes the file for unchanged.
func (f IndexFile) Note(stat IndexStat, device, uid, gid uint32) {
	mode := binary.BigEndian.Uint32(f.stat[24:])
	for i, field := range []uint32{stat.CtimeSec, stat.CtimeNsec, stat.MtimeSec, stat.MtimeNsec, device, stat.Inode, mode, uid, gid, stat.Size} {
		binary.BigEndian.PutUint32(f.stat[4*i:], field)
	}
}

// NewHash returns the hash function of a repository whose ids have that many hex digits.
func NewHash(idLength int) hash.Hash {
	if idLength == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// Save writes the index back, for a checkout that follows at once. It dates the index a second ahead, or git
// would read every file that was written in the same second.
func (x *StatIndex) Save() error {
	content := x.data[:len(x.data)-x.idLength/2]
	checksum := NewHash(x.idLength)
	checksum.Write(content)
	if err := os.WriteFile(x.path, checksum.Sum(content), 0o666); err != nil {
		return err
	}
	return os.Chtimes(x.path, time.Time{}, time.Now().Add(time.Second))
}
