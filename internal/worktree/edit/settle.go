package edit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// This file ends an Advance, either in the command that began it or in the next one after a kill.

var errHeadMoved = errors.New("HEAD has moved")

// moveBranch moves HEAD to the new commit. It fails if HEAD is no longer where the step began.
func (j *journal) moveBranch(ctx context.Context, loc *workspace.Location) error {
	step := j.Advance
	head, err := loc.HeadIn(ctx, j.GitDir)
	switch {
	case err != nil:
		return err
	case head == gitdir.Head{Branch: step.Branch, Commit: step.To.Head}:
		return nil
	case head != step.headBefore():
		return errHeadMoved
	}
	return j.git().MoveRef(ctx, "HEAD", step.From.Head, step.To.Head, step.Reason)
}

// installIndex is the last change of a step.
func (j *journal) installIndex(ctx context.Context, s store.Store, lock gitdir.IndexLock) error {
	if err := lock.Install(); err != nil {
		return j.stuck(s, err)
	}
	return j.tidy(ctx, s)
}

// tidy fits the files to a sparse cone again, and ends the journal.
func (j *journal) tidy(ctx context.Context, s store.Store) error {
	if err := gitdir.UnlockIndex(j.GitDir); err != nil {
		return err
	}
	if err := j.git().ReapplyCone(ctx); err != nil {
		return j.stuck(s, err)
	}
	_ = j.git().RefreshIndex(ctx) // the next git status would do it too
	return j.end(s)
}

// undo takes back the files that the step has written, and ends the journal.
func (j *journal) undo(ctx context.Context, loc *workspace.Location, temp *gitcmd.TempObjects) error {
	if j.Advance.FilesDone {
		j.Advance.FilesDone = false
		if err := j.save(loc.Store); err != nil {
			return j.stuck(loc.Store, err)
		}
	}
	if err := j.undoFiles(ctx, temp); err != nil {
		return j.stuck(loc.Store, err)
	}
	return j.end(loc.Store)
}

func (j *journal) undoFiles(ctx context.Context, temp *gitcmd.TempObjects) error {
	step, g := j.Advance, temp.Use(j.git())
	incoming, diffErr := g.DiffTrees(ctx, step.From.Files, step.To.Files)
	restaged, stagedErr := g.ReadOnly().Staged(ctx, step.From.Staged)
	if err := errors.Join(diffErr, stagedErr); err != nil {
		return err
	}
	// What someone has staged or committed since is theirs.
	isTheirs := lists.Set(gitcmd.Paths(restaged))
	incoming = slices.DeleteFunc(incoming, func(one gitcmd.Difference) bool { return isTheirs[one.Path] })

	before := filepath.Join(temp.Dir, "before.index")
	if err := gitdir.CopyIndex(ctx, j.GitDir, before); err != nil {
		return err
	}
	g = g.WithIndex(before)
	if err := g.ReadTree(ctx, step.From.Files); err != nil {
		return err
	}
	// An uncommitted file comes back outside a sparse cone too, so it must not count as skipped.
	uncommitted, err := g.DiffTrees(ctx, step.From.Head, step.From.Files)
	if err != nil {
		return err
	}
	if err := g.SetEntries(ctx, gitcmd.Entries(onlyAt(uncommitted, incoming))); err != nil {
		return err
	}
	return undoWrites(ctx, g, incoming)
}

// recoverAdvance finishes a step whose files are all written, and undoes any other.
func (j *journal) recoverAdvance(ctx context.Context, loc *workspace.Location) (finished bool, err error) {
	if j.Advance.FilesDone && !disk.Exists(gitdir.NextIndex(j.GitDir)) { // it is installed
		return true, j.tidy(ctx, loc.Store)
	}
	temp, err := gitcmd.NewTempObjects(loc.Repo)
	if err != nil {
		return false, j.stuck(loc.Store, err)
	}
	defer temp.Close()
	if err := j.readPack(ctx, loc, temp); err != nil {
		return false, j.stuck(loc.Store, err)
	}
	lock, err := gitdir.LockIndex(j.GitDir, j.Top)
	if err != nil {
		return false, j.stuck(loc.Store, err)
	}
	if !j.Advance.FilesDone {
		return false, j.undo(ctx, loc, temp)
	}
	return j.finishAdvance(ctx, loc, lock, temp)
}

// finishAdvance finishes a step whose files were all written, unless someone has gone another way since.
func (j *journal) finishAdvance(ctx context.Context, loc *workspace.Location, lock gitdir.IndexLock, temp *gitcmd.TempObjects) (finished bool, err error) {
	step, g := j.Advance, temp.Use(j.git())
	head, err := loc.HeadIn(ctx, j.GitDir)
	if err != nil {
		return false, j.stuck(loc.Store, err)
	}
	switch isBuiltOn, err := step.isBuiltOn(ctx, g, head); {
	case err != nil:
		return false, j.stuck(loc.Store, err)
	case isBuiltOn:
		loc.Warn("a commit in %s may lack what an interrupted %s brought; 'git status' there shows that as uncommitted", j.Name, j.Command)
		return true, j.tidy(ctx, loc.Store)
	}
	if head == step.headBefore() {
		switch isGivenUp, err := step.isGivenUp(ctx, g); {
		case err != nil:
			return false, j.stuck(loc.Store, err)
		case isGivenUp:
			return false, j.undo(ctx, loc, temp)
		}
	}
	if err := j.keepRestaged(ctx, temp); err != nil {
		return false, j.stuck(loc.Store, err)
	}
	switch err := j.moveBranch(ctx, loc); {
	case errors.Is(err, errHeadMoved):
		return false, j.undo(ctx, loc, temp)
	case err != nil:
		return false, j.stuck(loc.Store, err)
	}
	return true, j.installIndex(ctx, loc.Store, lock)
}

func (j *journal) readPack(ctx context.Context, loc *workspace.Location, temp *gitcmd.TempObjects) error {
	pack, err := os.Open(packFile(loc.Store, j.key()))
	if disk.Absent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer pack.Close()
	return temp.Use(loc.Git()).ReadPack(ctx, pack, 0)
}

// keepRestaged copies to the next index what someone has staged since the kill.
func (j *journal) keepRestaged(ctx context.Context, temp *gitcmd.TempObjects) error {
	restaged, err := temp.Query(j.git()).Staged(ctx, j.Advance.From.Staged)
	if err != nil || len(restaged) == 0 {
		return err
	}
	next := gitdir.NextIndex(j.GitDir)
	if err := disk.Remove(next + ".lock"); err != nil {
		return err
	}
	return j.git().WithIndex(next).SetEntries(ctx, gitcmd.Entries(restaged))
}
