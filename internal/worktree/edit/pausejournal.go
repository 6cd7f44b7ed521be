package edit

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/slug"
)

// pauseJournal is on record from before a Pause changes anything until the uncommitted work is back.
// The work itself is in the worktree, so it does not depend on this record.
type pauseJournal struct {
	store.Format
	Name       string `json:"name"`
	WorktreeID string `json:"worktreeId"`
	Top        string `json:"top"`
	GitDir     string `json:"gitDir"`
	// Undo is the id of the checkpoint that has the state from before, if one was taken.
	Undo string `json:"undo,omitempty"`
	Onto string `json:"onto"`
	// Intended are the paths of git add -N.
	Intended []string `json:"intended,omitempty"`
	// Start is set until git has stopped at the conflict, or all that it did is undone.
	Start *pauseStart `json:"start,omitempty"`
}

// pauseStart is where git began.
type pauseStart struct {
	Branch  string `json:"branch"`
	Head    string `json:"head"`
	IsMerge bool   `json:"isMerge"`
	// Uncommitted are the files that a merge leaves in place, and so never writes.
	Uncommitted []string `json:"uncommitted,omitempty"`
	// Untracked are the untracked files that a rebase leaves in place.
	Untracked []string `json:"untracked,omitempty"`
}

// pauses is keyed by the worktree's id, since a journal waits while its worktree is in the trash.
func pauses(s store.Store) store.Table[pauseJournal, *pauseJournal] {
	return store.Open[pauseJournal](s, "pauses")
}

func (j *pauseJournal) save(s store.Store) error { return pauses(s).Put(j.WorktreeID, j) }

func (j *pauseJournal) git() gitcmd.Git {
	return gitcmd.Checkout(j.Top, j.GitDir).Shielded().WithoutHooks()
}

// recoverPause gives back the work of a pause that is over, and settles one that was killed.
func recoverPause(ctx context.Context, loc *workspace.Location, id string) error {
	const longerThanTrash = 90 * 24 * time.Hour
	table := pauses(loc.Store)
	j, err := table.Get(id)
	if j == nil {
		return err
	}
	written := disk.ModTime(table.File(id))
	if !isInPlace(j.Top, j.GitDir, id) {
		if time.Since(written) > longerThanTrash {
			return table.Delete(id)
		}
		return nil
	}
	if j.Start == nil && gitdir.PausedOperation(j.GitDir) != "" {
		return nil
	}
	key := slug.Flatten(j.Name)
	return loc.Store.IfFree(store.NameLock(key), func() error {
		j, err := table.Get(id)
		if j == nil || disk.Exists(journals(loc.Store).File(key)) { // a rewind is half done
			return err
		}
		wasKilled := j.Start != nil
		if wasKilled {
			gitdir.RemoveStaleLocks(j.GitDir, written, true)
		}
		if gitdir.IndexLocked(j.GitDir) {
			return nil
		}
		isPaused, err := j.settle(context.WithoutCancel(ctx), loc)
		if err == nil && wasKilled && !isPaused {
			loc.Note("an interrupted sync of %s has given back the uncommitted work; sync again", j.Name)
		}
		return err
	})
}

// settle leaves the worktree either paused, or with its uncommitted work back and the journal ended.
func (j *pauseJournal) settle(ctx context.Context, loc *workspace.Location) (isPaused bool, err error) {
	if j.Start != nil {
		if err := j.endStart(ctx, loc); err != nil {
			return false, j.stuck(err)
		}
	}
	g := j.git()
	if operation, err := g.PausedOperation(ctx); err != nil || operation != "" {
		return operation != "", err
	}
	head, err := loc.HeadIn(ctx, j.GitDir)
	if err != nil {
		return false, j.stuck(err)
	}
	if _, err := release(ctx, loc, j.Name, capture.Checkout{Git: g, Head: head}, j.Onto); err != nil {
		return false, j.stuck(err)
	}
	if err := (capture.Index{Intended: j.Intended}).AddTo(ctx, g); err != nil {
		return false, j.stuck(err)
	}
	return false, pauses(loc.Store).Delete(j.WorktreeID)
}

// endStart sets the untracked files aside if git has stopped by itself, and otherwise undoes what git left half done.
func (j *pauseJournal) endStart(ctx context.Context, loc *workspace.Location) error {
	g := j.git()
	operation, operationErr := g.PausedOperation(ctx)
	head, headErr := loc.HeadIn(ctx, j.GitDir)
	if err := errors.Join(operationErr, headErr); err != nil {
		return err
	}
	// To continue a rebase that has not stopped by itself would skip the commit that it was at.
	rebaseState := filepath.Join(j.GitDir, "rebase-merge")
	isCutOff := !j.Start.IsMerge && disk.Exists(rebaseState) && !disk.Exists(filepath.Join(rebaseState, "stopped-sha"))
	var err error
	switch {
	case isCutOff:
		err = j.undoRebase(ctx, head, operation)
	case operation != "":
		err = setAside(ctx, capture.Checkout{Git: g.ReadOnly(), Head: head}, j.Start.Untracked)
	case head == gitdir.Head{Branch: j.Start.Branch, Commit: j.Start.Head}:
		err = j.undoPartialWrites(ctx, head.Commit)
	}
	if err != nil {
		return err
	}
	j.Start = nil
	if operation == "" || isCutOff { // the journal is about to end, and the disk may be full
		return nil
	}
	return j.save(loc.Store)
}

// undoRebase is git rebase --abort, but it writes over no edit, and leaves none of the target's files behind.
func (j *pauseJournal) undoRebase(ctx context.Context, head gitdir.Head, operation string) error {
	g, start := j.git(), j.Start
	isFinished := head.Branch != "" && head.Commit != start.Head
	if isFinished {
		return g.QuitOperation(ctx, operation)
	}
	if err := j.undoPartialWrites(ctx, head.Commit); err != nil {
		return err
	}
	// Git writes the index before it moves HEAD.
	indexed, err := g.WriteTree(ctx)
	if err != nil {
		return err
	}
	_ = g.RefreshIndex(ctx) // Advance reports a file that is in its way
	if err := g.Advance(ctx, indexed, start.Head); err != nil {
		return err
	}
	if start.Branch == "" {
		err = g.SetRef(ctx, "HEAD", start.Head, "sync: undo")
	} else if err = g.SetRef(ctx, "refs/heads/"+start.Branch, start.Head, "sync: undo"); err == nil {
		err = g.SetSymbolicRef(ctx, "HEAD", "refs/heads/"+start.Branch)
	}
	if err != nil {
		return err
	}
	return g.QuitOperation(ctx, operation)
}

// undoPartialWrites takes back the files that git wrote and that its index does not have yet.
func (j *pauseJournal) undoPartialWrites(ctx context.Context, head string) error {
	g := j.git()
	for _, goal := range lists.Distinct(j.Onto, j.Start.Head) {
		incoming, diffErr := g.DiffTrees(ctx, head, goal)
		staged, stagedErr := g.ReadOnly().Staged(ctx, head)
		status, statusErr := g.ReadOnly().Status(ctx)
		if err := errors.Join(diffErr, stagedErr, statusErr); err != nil {
			return err
		}
		differing := slices.Concat(status.Modified, status.Untracked)
		mayBeWritten := lists.Set(lists.Except(differing, slices.Concat(gitcmd.Paths(staged), j.Start.Uncommitted)))
		incoming = slices.DeleteFunc(incoming, func(one gitcmd.Difference) bool { return !mayBeWritten[one.Path] })
		if err := undoWrites(ctx, g, incoming); err != nil {
			return err
		}
	}
	return nil
}

func (j *pauseJournal) stuck(cause error) error {
	failure := fault.New(fault.Failed, "the sync of %s is half done: %w", j.Name, cause)
	const hint = "fix the cause, and the next command tries again; or abort in %s what 'git status' shows as paused"
	if j.Undo == "" {
		return failure.Try(hint, j.Top)
	}
	return failure.Try(hint+"; checkpoint %s has the state from before", j.Top, j.Undo)
}
