package gitdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Operation is a rebase, merge or the like that can stop half-way. Marker is the
// file that shows it. With reftable, a marker in capitals may be a ref.
type Operation struct{ Marker, Name string }

// Operations lists the operations that can be paused. If several markers exist, the first one names the operation.
var Operations = []Operation{
	{"rebase-merge", "rebase"}, {"rebase-apply/applying", "git am"}, {"rebase-apply", "rebase"},
	{"MERGE_HEAD", "merge"}, {"MERGE_AUTOSTASH", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"}, {"BISECT_LOG", "bisect"},
}

// PausedOperation names the operation that has a marker file, or returns "".
func PausedOperation(dir string) string {
	for _, operation := range Operations {
		if disk.Exists(filepath.Join(dir, operation.Marker)) {
			return operation.Name
		}
	}
	return ""
}

// pauseFiles name the branch to which a paused rebase or bisect will return.
var pauseFiles = []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}

// PausedOn returns the branch to which a paused rebase or bisect will return, or "".
func PausedOn(dir string) string {
	for _, name := range pauseFiles {
		if line := Line(dir, name); line != "" && line != "detached HEAD" && !IsID(line) {
			return strings.TrimPrefix(line, "refs/heads/")
		}
	}
	return ""
}

// RenamePausedBranch makes a paused operation return to another branch.
func RenamePausedBranch(dir, from, to string) (err error) {
	for _, name := range pauseFiles {
		if line := Line(dir, name); line == from || line == "refs/heads/"+from {
			err = errors.Join(err, writeLine(dir, name, strings.TrimSuffix(line, from)+to))
		}
	}
	return err
}

// NamedObjects lists what may be object ids in a worktree's own files: HEAD's
// reflog, its own refs, and a paused operation with its autostash.
func NamedObjects(dir string) ([]string, error) {
	var names []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		top, _, _ := strings.Cut(path[len(dir)+1:], string(filepath.Separator))
		if !namesObjects(top) && entry.IsDir() {
			return fs.SkipDir
		}
		if !namesObjects(top) || !entry.Type().IsRegular() {
			return nil
		}
		shortest := 40
		if strings.Contains(entry.Name(), "todo") || entry.Name() == "done" { // these may abbreviate
			shortest = 4
		}
		data, err := os.ReadFile(path)
		names = append(names, IDsIn(string(data), shortest)...)
		return err
	})
	return names, err
}

func namesObjects(name string) bool {
	state := []string{"logs", "refs", "rebase-merge", "rebase-apply", "sequencer", "AUTO_MERGE", "MERGE_AUTOSTASH"}
	isHead := strings.HasSuffix(name, "HEAD") && name != "FETCH_HEAD"
	return slices.Contains(state, name) || isHead || strings.HasPrefix(name, "BISECT_")
}

// IDsIn returns the words of a text that are hexadecimal, and at least that long.
func IDsIn(text string, shortest int) []string {
	return slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return len(word) < shortest || len(word) > 64 || strings.Trim(word, "0123456789abcdef") != ""
	})
}
