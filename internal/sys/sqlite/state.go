package sqlite

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"
)

// State is a database as of one commit: its main file, with some pages replaced.
type State struct {
	main *os.File
	// size is the length of the database in bytes, which may differ from that of the main file.
	size int64

	// source is the log or the journal from which pages come, or nil. header is how it began when it was opened.
	source *os.File
	header string
	// pages maps the number of a page, from 1, to the offset of its content in source.
	pages    map[int64]int64
	pageSize int64
}

// findReplacements goes by the same order as SQLite: a hot journal comes before a log.
func (s *State) findReplacements() error {
	if isHot, err := s.readJournal(); isHot || err != nil {
		return err
	}
	s.closeSource()
	return s.readLog()
}

// openSource opens a companion and reads its header. The header is short if the file is, and empty without a file.
func (s *State) openSource(suffix string, headerSize int64) (size int64, err error) {
	source, err := openCompanion(s.main.Name() + suffix)
	if source == nil {
		return 0, err
	}
	s.source = source
	header, err := io.ReadAll(io.NewSectionReader(source, 0, headerSize))
	if err != nil {
		return 0, err
	}
	s.header = string(header)
	info, err := source.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (s *State) closeSource() {
	if s.source != nil {
		s.source.Close()
	}
	s.source, s.header = nil, ""
}

// hasSameSource reports whether the log or journal is still the one that was opened. Before SQLite reuses either
// file, it writes a header with new random numbers.
func (s *State) hasSameSource() bool {
	if s.source == nil {
		return true
	}
	header, err := readStart(s.source.Name(), len(s.header))
	return err == nil && header == s.header
}

// Size is the length of the database in bytes.
func (s *State) Size() int64 { return s.size }

// IsMainFile reports whether the main file is the whole state, so that a plain copy of it needs no Patch.
func (s *State) IsMainFile() bool { return s.pages == nil }

// Patch turns a copy of the main file into a database that needs no other file.
func (s *State) Patch(copied *os.File) error {
	page := make([]byte, s.pageSize)
	for _, number := range slices.Sorted(maps.Keys(s.pages)) {
		start := (number - 1) * s.pageSize
		if start >= s.size {
			break
		}
		if _, err := s.source.ReadAt(page, s.pages[number]); err != nil {
			return err
		}
		if _, err := copied.WriteAt(page, start); err != nil {
			return err
		}
	}
	return copied.Truncate(s.size)
}

// Stream writes the bytes that a patched copy has.
func (s *State) Stream(to io.Writer) error {
	if s.IsMainFile() {
		_, err := io.Copy(to, io.NewSectionReader(s.main, 0, s.size))
		return err
	}
	page := make([]byte, s.pageSize)
	for start := int64(0); start < s.size; start += s.pageSize {
		file, offset := s.main, start
		if replacement, found := s.pages[start/s.pageSize+1]; found {
			file, offset = s.source, replacement
		}
		n, err := file.ReadAt(page, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		clear(page[n:]) // a free page at the end may never have been written
		if _, err := to.Write(page); err != nil {
			return err
		}
	}
	return nil
}

// numberAt reads one of the big-endian 32-bit numbers of which the headers consist.
func numberAt[Bytes string | []byte](data Bytes, at int) int64 {
	return int64(data[at])<<24 | int64(data[at+1])<<16 | int64(data[at+2])<<8 | int64(data[at+3])
}
