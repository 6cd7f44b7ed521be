// Package sqlite reads the committed state of an SQLite database that another program may have open.
//
// It is no driver, and knows nothing of tables. It takes the file locks of an SQLite reader, and works out which
// pages of the write-ahead log or the rollback journal replace those of the main file. It never writes to the
// database or to the files beside it. SQLite's fileformat2.html, walformat.html and lockingv3.html are the reference.
package sqlite

import (
	"io"
	"os"
	"slices"
	"strings"
)

const (
	magic = "SQLite format 3\x00"

	walSuffix     = "-wal"
	indexSuffix   = "-shm"
	journalSuffix = "-journal"

	smallestPage = 512
	largestPage  = 65536
)

// HasWholePages reports whether a database could have that size. It rules out most files without reading them.
func HasWholePages(size int64) bool { return size > 0 && size%smallestPage == 0 }

func isPageSize(size int64) bool {
	return size >= smallestPage && size <= largestPage && size&(size-1) == 0
}

// IsDatabase reports whether path is a regular file that begins as a database does. An encrypted one does not.
func IsDatabase(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	start, _ := readStart(path, len(magic)) // the caller meets the same error when it reads the file
	return start == magic
}

// Companions returns the paths of the files that SQLite may keep beside a database.
func Companions(database string) []string {
	return []string{database + walSuffix, database + indexSuffix, database + journalSuffix}
}

var companionSuffixes = []string{walSuffix, indexSuffix, journalSuffix}

// HasCompanionName reports whether a file of that name could be a companion. It looks at no file.
func HasCompanionName(name string) bool {
	return slices.ContainsFunc(companionSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// DatabaseOf returns the database to which path is a companion, if it is one. The path itself need not exist.
func DatabaseOf(path string) (database string, isCompanion bool) {
	for _, suffix := range companionSuffixes {
		if database, found := strings.CutSuffix(path, suffix); found && IsDatabase(database) {
			return database, true
		}
	}
	return "", false
}

// HasLog reports whether path is a database with a write-ahead log, which may hold commits that the main file lacks.
func HasLog(path string) bool { return hasContent(path+walSuffix) && IsDatabase(path) }

// IsUnsettled reports whether path is a database that is open in WAL mode, or that has a log or a journal.
// Replacing its main file would mix the pages of two databases.
func IsUnsettled(path string) bool {
	_, err := os.Lstat(path + walSuffix)
	return (err == nil || hasContent(path+journalSuffix)) && IsDatabase(path)
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// readStart returns up to size bytes from the start of a file.
func readStart(path string, size int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(size)))
	return string(start), err
}
