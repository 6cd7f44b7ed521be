package relocate

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// longestShebang is what the kernel reads of a script's first line.
const longestShebang = 255

// Rewrite replaces one name with another in what Find found. Each file keeps its mode and its time,
// so that build tools see no change.
func (m Mentions) Rewrite(top, from, to string) error {
	r := &rewriter{top: top, from: from, to: to, notesHashes: len(m.Records) > 0, newHashes: map[string]string{}}
	var group errgroup.Group
	for files := range slices.Chunk(m.Files, len(m.Files)/runtime.NumCPU()+1) {
		group.Go(func() error { return r.rewriteFiles(files) })
	}
	// After a failure the rest is still rewritten, so that as little as possible leads to the old place.
	err := group.Wait()
	for _, rel := range m.Records {
		err = errors.Join(err, replaceFile(filepath.Join(top, rel), r.changeRecord))
	}
	for _, rel := range m.Links {
		err = errors.Join(err, replaceLink(filepath.Join(top, rel), from, to))
	}
	return err
}

// rewriter is one call of Rewrite.
type rewriter struct {
	top, from, to string
	notesHashes   bool
	lock          sync.Mutex
	// newHashes has each rewritten file's hash by its former hash, for the RECORD files.
	newHashes map[string]string
}

func (r *rewriter) rewriteFiles(files []string) error {
	for _, rel := range files {
		file := filepath.Join(r.top, rel)
		if err := replaceFile(file, r.changeText); err != nil {
			return err
		}
		if err := dropBytecode(file); err != nil {
			return err
		}
	}
	return nil
}

func (r *rewriter) changeText(old []byte) []byte {
	text := replaceName(old, r.from, r.to)
	if r.notesHashes {
		before, after := recordHash(old), recordHash(text)
		r.lock.Lock()
		defer r.lock.Unlock()
		r.newHashes[before] = after
	}
	return text
}

// changeRecord updates the name and the hashes in a RECORD file. All other files have been rewritten by then.
func (r *rewriter) changeRecord(old []byte) []byte {
	return recordHashes().ReplaceAllFunc(replaceName(old, r.from, r.to), func(hash []byte) []byte {
		return []byte(cmp.Or(r.newHashes[string(hash)], string(hash)))
	})
}

// replaceName replaces each occurrence of from with to. It skips an occurrence that is the start of a longer
// name, and keeps a #! line that would become too long to run.
func replaceName(text []byte, from, to string) []byte {
	var replaced []byte
	for rest := text; ; {
		before, after, found := bytes.Cut(rest, []byte(from))
		replaced = append(replaced, before...)
		if !found {
			break
		}
		if len(after) > 0 && continuesName(after[0]) {
			replaced = append(replaced, from...)
		} else {
			replaced = append(replaced, to...)
		}
		rest = after
	}
	if end := bytes.IndexByte(replaced, '\n'); bytes.HasPrefix(text, []byte("#!")) && end > longestShebang {
		return slices.Concat(text[:bytes.IndexByte(text, '\n')], replaced[end:])
	}
	return replaced
}

func continuesName(b byte) bool {
	return unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) || strings.IndexByte("._+-", b) >= 0
}

func replaceFile(path string, change func([]byte) []byte) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	next := path + ".relocating"
	return disk.WhileWritable(filepath.Dir(path), func() error {
		if err := os.WriteFile(next, change(old), info.Mode().Perm()); err != nil {
			return err
		}
		if info.Mode().Perm()&disk.Umask() != 0 {
			if err := os.Chmod(next, info.Mode()); err != nil {
				return err
			}
		}
		if err := os.Chtimes(next, time.Time{}, info.ModTime()); err != nil {
			return err
		}
		return syscall.Rename(next, path) // os.Rename would first look at the old file again
	})
}

func replaceLink(path, from, to string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	return disk.WhileWritable(filepath.Dir(path), func() error {
		if err := os.Remove(path); err != nil {
			return err
		}
		return os.Symlink(string(replaceName([]byte(target), from, to)), path)
	})
}

// dropBytecode deletes the cached bytecode of a rewritten Python file. Python compares only time and size, so
// it could miss the change.
func dropBytecode(file string) (err error) {
	module, isPython := strings.CutSuffix(filepath.Base(file), ".py")
	if !isPython {
		return nil
	}
	cache := filepath.Join(filepath.Dir(file), "__pycache__")
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), module+".") {
			err = errors.Join(err, disk.Remove(filepath.Join(cache, entry.Name())))
		}
	}
	return err
}
