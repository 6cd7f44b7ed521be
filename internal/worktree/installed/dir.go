package installed

import (
	"hash/crc64"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// dir is an open directory of a tree. Calls relative to it spare the kernel the long paths of an install.
type dir struct {
	*os.File
	// rel is its path in the tree, and is "" for the top.
	rel string
}

func openTop(top string) (dir, error) {
	file, err := os.Open(top)
	return dir{File: file}, err
}

func (d dir) fullPath(name string) string { return filepath.Join(d.Name(), name) }

func (d dir) relPath(name string) string { return path.Join(d.rel, name) }

var readBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// checksum sums up a file's content. It never returns 0, which in a listing means that there is no sum.
func (d dir) checksum(name string) (uint64, error) {
	file, err := d.openFile(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	buffer := readBuffers.Get().(*[64 << 10]byte)
	defer readBuffers.Put(buffer)
	hash := crc64.New(crc64.MakeTable(crc64.ECMA))
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:]) // the file's own WriteTo would allocate a buffer
	return max(hash.Sum64(), 1), err
}
