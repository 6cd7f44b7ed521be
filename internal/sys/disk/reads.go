package disk

import (
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Reads is what was used below a directory while a command ran. Paths have slashes, and the top is ".".
type Reads struct {
	// Files were read, linked to or changed. Listed are the directories whose entries were read.
	Files, Listed []string
	// Complete is unset if the system cannot report every read.
	Complete bool
	// Lost is set if the system could have, but ran into one of its limits.
	Lost bool
}

// WatchReads runs a command, and reports which of the files and directories below top any process used meanwhile.
// It may also report other files in those directories.
//
// Linux reports each file that is opened. A file's times and link count add the hard links, which need no opening.
// Other systems have only those, and so miss a clone, and a read that leaves the access time alone.
func WatchReads(top string, files, dirs []string, command func()) Reads {
	stop, watchErr := watchOpens(top, dirs)
	filesBefore, dirsBefore := usesOf(top, files), usesOf(top, dirs)
	command()
	var reads Reads
	if watchErr == nil {
		reads = stop()
	} else {
		reads.Lost = !errors.Is(watchErr, errors.ErrUnsupported)
	}
	for i, now := range usesOf(top, files) {
		if now != filesBefore[i] {
			reads.Files = append(reads.Files, files[i])
		}
	}
	for i, now := range usesOf(top, dirs) {
		if !reads.Complete && now.accessed != dirsBefore[i].accessed {
			reads.Listed = append(reads.Listed, dirs[i])
		}
	}
	reads.Files, reads.Listed = lists.Sorted(reads.Files), lists.Sorted(reads.Listed)
	return reads
}

// CanWatchReads reports whether WatchReads can be complete below dir.
func CanWatchReads(dir string) bool { return WatchReads(dir, nil, []string{"."}, func() {}).Complete }

// use is the part of a file's metadata that changes when the file is used. It is zero for a missing file.
type use struct {
	accessed, changed int64
	links             uint64
}

func usesOf(top string, paths []string) []use {
	uses := make([]use, len(paths))
	for i, path := range paths {
		uses[i] = useOf(filepath.Join(top, path))
	}
	return uses
}
