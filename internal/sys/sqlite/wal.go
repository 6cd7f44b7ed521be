package sqlite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
)

const (
	logHeaderSize   = 32
	frameHeaderSize = 24
	// logMagic has its lowest bit set if the checksums read words as big-endian.
	logMagic   = 0x377f0682
	logVersion = 3007000
)

// readLog finds the pages of the write-ahead log's commits. Like SQLite's recovery, it ignores a log whose header is
// not valid, stops at the first frame that is not, and drops the frames after the last commit.
func (s *State) readLog() error {
	size, err := s.openSource(walSuffix, logHeaderSize)
	if err != nil || len(s.header) < logHeaderSize {
		return err
	}
	header := []byte(s.header)
	kind, version, pageSize, salts := numberAt(header, 0), numberAt(header, 4), numberAt(header, 8), s.header[16:24]
	sum := checksum{order: binary.LittleEndian}
	if kind&1 == 1 {
		sum.order = binary.BigEndian
	}
	sum.add(header[:24])
	if kind&^1 != logMagic || !isPageSize(pageSize) || !sum.equals(header[24:]) {
		return nil
	}
	if version != logVersion {
		return fmt.Errorf("%s has the unknown format %d", s.source.Name(), version)
	}

	committed, uncommitted := map[int64]int64{}, map[int64]int64{}
	frame := make([]byte, frameHeaderSize+pageSize)
	for at := int64(logHeaderSize); at+int64(len(frame)) <= size; at += int64(len(frame)) {
		if _, err := s.source.ReadAt(frame, at); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		page, pagesAfterCommit := numberAt(frame, 0), numberAt(frame, 4)
		sum.add(frame[:8])
		sum.add(frame[frameHeaderSize:])
		if page == 0 || string(frame[8:16]) != salts || !sum.equals(frame[16:]) {
			break
		}
		uncommitted[page] = at + frameHeaderSize
		if pagesAfterCommit > 0 {
			maps.Copy(committed, uncommitted)
			uncommitted = map[int64]int64{}
			s.pages, s.pageSize, s.size = committed, pageSize, pagesAfterCommit*pageSize
		}
	}
	return nil
}

// checksum runs over the log's header and then over each frame in turn.
type checksum struct {
	order         binary.ByteOrder
	first, second uint32
}

func (c *checksum) add(data []byte) {
	for ; len(data) > 0; data = data[8:] {
		c.first += c.order.Uint32(data) + c.second
		c.second += c.order.Uint32(data[4:]) + c.first
	}
}

func (c *checksum) equals(stored []byte) bool {
	return numberAt(stored, 0) == int64(c.first) && numberAt(stored, 4) == int64(c.second)
}
