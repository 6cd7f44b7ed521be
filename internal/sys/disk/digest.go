package disk

import (
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
)

// Digest is the SHA-256 of a file's bytes, or of a link's target. For an SQLite database, it covers the commits
// in the write-ahead log too, so it equals the digest of the copy that CopyLive makes.
func Digest(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	switch kind := info.Mode().Type(); {
	case sqlite.HasWholePages(info.Size()) && sqlite.HasLog(path):
		if err := hashDatabase(hash, path); err != nil {
			return "", err
		}
	case kind.IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		if _, err := io.Copy(hash, file); err != nil {
			return "", err
		}
	case kind == fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		fmt.Fprint(hash, kind, target)
	default:
		fmt.Fprint(hash, kind)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// TextDigest is the SHA-256 of a string.
func TextDigest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Fingerprint sums up the names, sizes, modes and times below a directory.
func Fingerprint(top string) (string, error) {
	var sum atomic.Uint64
	err := Walk(top, func(rel string, _ *os.File, entries []fs.DirEntry) (enter []string, _ error) {
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil {
				return nil, err
			}
			hash := fnv.New64a()
			fmt.Fprint(hash, rel, "/", entry.Name(), info.Mode(), info.Size(), info.ModTime().UnixNano())
			sum.Add(hash.Sum64())
			if entry.IsDir() {
				enter = append(enter, entry.Name())
			}
		}
		return enter, nil
	})
	return strconv.FormatUint(sum.Load(), 16), err
}
