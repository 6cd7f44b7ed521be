package edit

import (
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/slug"
)

// journal is an edit that has begun to write. It is on record from before the index is locked until the last change.
type journal struct {
	store.Format
	Command Command `json:"command"`
	Name    string  `json:"name"`
	// WorktreeID tells the worktree from a later one of the same name.
	WorktreeID string `json:"worktreeId"`
	Top        string `json:"top"`
	GitDir     string `json:"gitDir"`
	// Undo is the id of the checkpoint that has the state from before, if one was taken.
	Undo string `json:"undo,omitempty"`
	// Exactly one of these two is set.
	Advance *advancing `json:"advance,omitempty"`
	Rewind  *rewinding `json:"rewind,omitempty"`
}

func journals(s store.Store) store.Table[journal, *journal] { return store.Open[journal](s, "edits") }

// Pending has the flattened name of each worktree whose edit is half done, and the id of each whose paused sync
// holds its work.
func Pending(s store.Store) (map[string]bool, error) {
	names, namesErr := journals(s).Keys()
	ids, idsErr := pauses(s).Keys()
	return lists.Set(append(names, ids...)), errors.Join(namesErr, idsErr)
}

// packFile holds the objects that a journal names and that the repository must not get.
func packFile(s store.Store, key string) string { return filepath.Join(journals(s).Dir(), key+".pack") }

func (e *Edit) newJournal() *journal {
	wt := e.Worktree
	return &journal{Command: e.command, Name: wt.Name, WorktreeID: wt.ID, Top: wt.Path, GitDir: wt.GitDir, Undo: e.undo}
}

func (j *journal) key() string { return slug.Flatten(j.Name) }

func (j *journal) save(s store.Store) error { return journals(s).Put(j.key(), j) }

// git runs in the worktree. It runs no hook, and Ctrl-C does not cut it short.
func (j *journal) git() gitcmd.Git { return gitcmd.Checkout(j.Top, j.GitDir).Shielded().WithoutHooks() }

// begin puts the journal on record and then locks the index, so that no lock of ours exists without a journal.
func (j *journal) begin(s store.Store) (gitdir.IndexLock, error) {
	if err := j.save(s); err != nil {
		return gitdir.IndexLock{}, errors.Join(err, j.end(s))
	}
	lock, err := gitdir.LockIndex(j.GitDir, j.Top)
	if err != nil {
		return lock, errors.Join(err, j.end(s))
	}
	return lock, nil
}

// end releases the index, and deletes the journal and what belongs to it.
func (j *journal) end(s store.Store) error { return endJournal(s, j.key(), j.GitDir) }

// endJournal is end for a journal that may be unreadable. gitDir is "" if the worktree is gone.
func endJournal(s store.Store, key, gitDir string) error {
	if gitDir != "" {
		if err := gitdir.UnlockIndex(gitDir); err != nil {
			return err
		}
	}
	if err := journals(s).Delete(key); err != nil {
		return err
	}
	if gitDir != "" {
		if err := gitdir.DropNextIndex(gitDir); err != nil {
			return err
		}
	}
	return disk.Remove(packFile(s, key))
}

// isForAnotherTree reports whether the worktree that the journal was written for is no longer in its place.
func (j *journal) isForAnotherTree() bool { return !isInPlace(j.Top, j.GitDir, j.WorktreeID) }

// isInPlace reports whether the worktree with that id is at top, and has that git dir.
func isInPlace(top, gitDir, id string) bool {
	own, _ := gitdir.Of(top)
	return own == gitDir && gitdir.Line(gitDir, store.MarkFile) == id
}

// stuck is the error of an edit that could be neither finished nor undone. It releases the index, so that git works meanwhile.
func (j *journal) stuck(s store.Store, cause error) error {
	failure := fault.New(fault.Failed, "the %s of %s is half done: %w", j.Command, j.Name, errors.Join(cause, gitdir.UnlockIndex(j.GitDir)))
	if j.Undo == "" {
		return failure.Try("fix the cause, and the next command tries again; to leave the files as they are, delete %s", journals(s).File(j.key()))
	}
	return failure.Try("fix the cause, and the next command tries again; or go back with 'git agent-wt rewind %s --to %s'", j.Name, j.Undo)
}
