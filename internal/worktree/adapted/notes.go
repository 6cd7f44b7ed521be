// Package adapted lets post-create run again in a worktree without costing an edit.
//
// post-create adapts files such as .env to its worktree. This package notes what each such file held before and after
// the hook. The next run starts from the earlier content again, and the user's edits are then laid on the result.
// Until that is done, the user's version of each file waits in the git dir.
package adapted

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// notesDir, in a worktree's git dir, holds the notes and the user's versions. It is private, as .env may be.
const notesDir = "agent-wt-setup"

// maxText is the size above which a file is not merged line by line.
const maxText = 256 << 10

// change is what post-create did to one file.
type change struct {
	Path string `json:"path"`
	// IsNew is set if the hook made the file.
	IsNew  bool   `json:"isNew,omitempty"`
	Before []byte `json:"before"`
	After  []byte `json:"after"`
}

type notes struct {
	store.Format
	Changes []change `json:"changes"`
	// Kept lists the files whose user's version waits in the git dir, while the hook runs or after it was killed.
	Kept []string `json:"kept,omitempty"`
}

const notesKey = "notes"

func table(gitDir string) store.Table[notes, *notes] {
	return store.Open[notes](store.Store{Dir: gitDir}, notesDir)
}

func load(gitDir string) (*notes, error) {
	found, err := table(gitDir).Get(notesKey)
	if found == nil {
		return &notes{}, err
	}
	return found, nil
}

func (n *notes) save(gitDir string) error {
	if err := os.MkdirAll(table(gitDir).Dir(), 0o700); err != nil {
		return err
	}
	return table(gitDir).Put(notesKey, n)
}

func (n *notes) find(path string) (change, bool) {
	at := slices.IndexFunc(n.Changes, func(c change) bool { return c.Path == path })
	if at < 0 {
		return change{}, false
	}
	return n.Changes[at], true
}

// Forget deletes the notes of a worktree whose files are gone.
func Forget(gitDir string) error { return disk.RemoveTree(table(gitDir).Dir()) }

// IsInterrupted reports whether a run of the hook was killed before the user's files were back.
func IsInterrupted(gitDir string) bool {
	if gitDir == "" {
		return false
	}
	n, _ := load(gitDir) // the next run reports notes that cannot be read
	return len(n.Kept) > 0
}

// Refit is for files that were saved when the worktree had another slot or ID, or in another worktree. It gives them
// the lines that post-create has written for this one. files says where the content of each path is.
// It returns the paths that the hook adapts.
func Refit(gitDir, name string, files map[string]string) (paths []string, _ error) {
	n, err := load(gitDir)
	if err != nil {
		return nil, err
	}
	for _, c := range n.Changes {
		saved, isText := readText(files[c.Path])
		if !isText {
			continue
		}
		if err := os.WriteFile(files[c.Path], refit(saved, c, name), 0o600); err != nil {
			return nil, err
		}
		paths = append(paths, c.Path)
	}
	return paths, nil
}

// readText reads a regular file, unless it is large or binary.
func readText(file string) (text []byte, ok bool) {
	if !isRegular(file, maxText) {
		return nil, false
	}
	text, err := os.ReadFile(file)
	return text, err == nil && !bytes.Contains(text, []byte{0})
}

func isRegular(file string, maxSize int64) bool {
	info, err := os.Lstat(file)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxSize
}

// isInside reports whether path can be written below top without leaving it through ".." or a link.
func isInside(top, path string) bool { return filepath.IsLocal(path) && !disk.Obstructed(top, path) }
