// Package relocate finds where installers wrote a directory's name, and rewrites it after a rename.
//
// Only the last name of the path changes, so it does not matter how a file
// quotes or escapes the rest. A file is replaced and never edited, since it may
// be a hard link into a package manager's store.
package relocate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// largestText is the size above which a file is left alone, like a binary.
const largestText = 8 << 20

// Mentions lists the files and links that contain a directory's name. Paths are relative to the top of the tree.
type Mentions struct {
	Files []string `json:"files"`
	Links []string `json:"links"`
	// Records are Python's RECORD files that need rewriting, because they contain the name or the hash of one of Files.
	Records []string `json:"records"`
	// InNames is set when the name is part of a file's name, which Rewrite cannot change.
	InNames bool `json:"inNames"`
	// InBinaries is set when the name is in a binary or a very large file, which Rewrite leaves alone.
	// Python's bytecode does not count, since Python corrects the path when it loads it.
	InBinaries bool `json:"inBinaries,omitempty"`
}

type finder struct {
	top  string
	text []byte
	lock sync.Mutex
	Mentions
	buffers    sync.Pool
	inBinaries atomic.Bool
}

// Find looks for text at and below some paths of a tree.
func Find(ctx context.Context, top string, paths []string, text string) (Mentions, error) {
	f := &finder{top: top, text: []byte(text)}
	f.buffers.New = func() any { return new([256 << 10]byte) }
	for _, start := range paths {
		if err := f.search(ctx, strings.TrimSuffix(start, "/")); err != nil {
			return Mentions{}, err
		}
	}
	slices.Sort(f.Files)
	f.InBinaries = f.inBinaries.Load()
	err := f.keepAffectedRecords()
	return f.Mentions, err
}

func (f *finder) search(ctx context.Context, start string) error {
	info, err := os.Lstat(filepath.Join(f.top, start))
	if err != nil {
		return err
	}
	if err := f.look(start, info.Mode().Type()); err != nil || !info.IsDir() {
		return err
	}
	dir := filepath.Join(f.top, start)
	return disk.Walk(dir, func(rel string, _ *os.File, entries []fs.DirEntry) (enter []string, _ error) {
		for _, entry := range entries {
			if entry.Name() == ".git" {
				continue
			}
			if err := f.look(path.Join(start, rel, entry.Name()), entry.Type()); err != nil {
				return nil, err
			}
			if entry.IsDir() {
				enter = append(enter, entry.Name())
			}
		}
		return enter, ctx.Err()
	})
}

func (f *finder) look(rel string, kind fs.FileMode) (err error) {
	file := filepath.Join(f.top, rel)
	var target string
	var isMentioned bool
	if kind == fs.ModeSymlink {
		target, err = os.Readlink(file)
	} else if kind.IsRegular() {
		isMentioned, err = f.isTextThatMentions(file)
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	f.InNames = f.InNames || strings.Contains(path.Base(rel), string(f.text))
	switch {
	case strings.Contains(target, string(f.text)):
		f.Links = append(f.Links, rel)
	case strings.HasSuffix(rel, ".dist-info/RECORD"):
		f.Records = append(f.Records, rel)
	case isMentioned:
		f.Files = append(f.Files, rel)
	}
	return err
}

// isTextThatMentions reports whether Rewrite has to change a file. If the name is in a binary, it sets inBinaries.
func (f *finder) isTextThatMentions(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	buffer := f.buffers.Get().(*[256 << 10]byte)
	defer f.buffers.Put(buffer)
	found, isText := false, true
	for offset := int64(0); ; offset += int64(len(buffer) - len(f.text)) {
		n, err := file.ReadAt(buffer[:], offset)
		isText = isText && offset < largestText && bytes.IndexByte(buffer[:n], 0) < 0
		if !isText && (f.inBinaries.Load() || strings.HasSuffix(path, ".pyc")) {
			return false, nil
		}
		found = found || bytes.Contains(buffer[:n], f.text)
		if found && !isText {
			f.inBinaries.Store(true)
			return false, nil
		}
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return false, err
		}
	}
}

// keepAffectedRecords drops from Records those that neither contain the name nor list a file that does.
func (f *finder) keepAffectedRecords() error {
	if len(f.Records) == 0 {
		return nil
	}
	hashes := map[string]bool{}
	for _, rel := range f.Files {
		data, err := os.ReadFile(filepath.Join(f.top, rel))
		if err != nil {
			return err
		}
		hashes[recordHash(data)] = true
	}
	f.Records = slices.DeleteFunc(f.Records, func(rel string) bool {
		data, _ := os.ReadFile(filepath.Join(f.top, rel)) // it was read a moment ago
		listed := recordHashes().FindAllString(string(data), -1)
		listsRewritten := slices.ContainsFunc(listed, func(hash string) bool { return hashes[hash] })
		return !listsRewritten && !bytes.Contains(data, f.text)
	})
	return nil
}

var recordHashes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`sha256=[\w-]+,\d+`) })

// recordHash returns a file's hash and size as a RECORD file spells them.
func recordHash(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("sha256=%s,%d", base64.RawURLEncoding.EncodeToString(sum[:]), len(data))
}
