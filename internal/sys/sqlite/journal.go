package sqlite

import (
	"errors"
	"io"
	"strings"
)

const (
	journalMagic      = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
	journalHeaderSize = 28
	// A record is a page, with its number before it and a checksum after it.
	recordOverhead = 8
)

var (
	errBadJournal    = errors.New("its SQLite journal is damaged")
	errSharedJournal = errors.New("a transaction over several SQLite databases was cut off; open it once with SQLite")
)

// readJournal finds the original pages in a hot journal, which is one that a killed writer has left. The main file may
// then hold a part of that writer's transaction.
func (s *State) readJournal() (isHot bool, err error) {
	size, err := s.openSource(journalSuffix, journalHeaderSize)
	if err != nil || len(s.header) < journalHeaderSize || !strings.HasPrefix(s.header, journalMagic) {
		return false, err
	}
	// A writer that lives has not changed the main file yet, or we would not have got our lock.
	if isLive, err := isLocked(s.main, reserved); isLive || err != nil {
		return false, err
	}
	pagesBefore, sectorSize, pageSize := numberAt(s.header, 16), numberAt(s.header, 20), numberAt(s.header, 24)
	if !isPageSize(pageSize) || sectorSize < journalHeaderSize {
		return true, errBadJournal
	}
	// Whether such a transaction was committed depends on a further file, which the journal names at its end.
	end := make([]byte, len(journalMagic))
	if _, err := s.source.ReadAt(end, size-int64(len(end))); err != nil {
		return true, err
	}
	if string(end) == journalMagic {
		return true, errSharedJournal
	}
	s.pages, s.pageSize, s.size = map[int64]int64{}, pageSize, pagesBefore*pageSize
	if err := s.readSegments(sectorSize); !errors.Is(err, io.EOF) {
		return true, err
	}
	return true, nil
}

// readSegments reads records until one is not valid, or the file ends with io.EOF. Each segment of the journal begins
// at a sector's start, with a header that fills the sector.
func (s *State) readSegments(sectorSize int64) error {
	header, record := make([]byte, journalHeaderSize), make([]byte, s.pageSize+recordOverhead)
	for at := int64(0); ; at = (at + sectorSize - 1) / sectorSize * sectorSize {
		if _, err := s.source.ReadAt(header, at); err != nil || !strings.HasPrefix(string(header), journalMagic) {
			return err
		}
		at += sectorSize
		// The largest count stands for all records up to the end of the file.
		count, nonce := numberAt(header, 8), numberAt(header, 12)
		for range count {
			if _, err := s.source.ReadAt(record, at); err != nil {
				return err
			}
			number, page, stored := numberAt(record, 0), record[4:4+s.pageSize], numberAt(record, len(record)-4)
			if number == 0 || stored != recordChecksum(nonce, page) {
				return nil
			}
			s.pages[number] = at + 4
			at += int64(len(record))
		}
	}
}

// recordChecksum adds every 200th byte of a page, counted from its end, to the segment's nonce.
func recordChecksum(nonce int64, page []byte) int64 {
	sum := uint32(nonce)
	for at := len(page) - 200; at > 0; at -= 200 {
		sum += uint32(page[at])
	}
	return int64(sum)
}
