package edit

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Step takes a worktree's HEAD, index and files from one state to another.
type Step struct {
	From capture.Commits `json:"from"`
	To   capture.Commits `json:"to"`
	// Reason is for the reflog.
	Reason string `json:"reason"`
}

// advancing is a Step as its journal has it. The order is the files, then the branch, then the index.
type advancing struct {
	Step
	Branch string `json:"branch"`
	// FilesDone says that all files are written, so that the step is finished rather than undone.
	FilesDone bool `json:"filesDone"`
}

// Advance makes a step. An edit since step.From stays, and if the step would write over one, nothing changes.
// Nothing changes either if HEAD or the index is no longer that of step.From.
func (e *Edit) Advance(ctx context.Context, read Reading, step Step) (Written, error) {
	incoming, err := read.Temp.Use(read.Git).DiffTrees(ctx, step.From.Files, step.To.Files)
	if err != nil {
		return Written{}, err
	}
	// Git would take uncommitted files outside a sparse cone for unchanged, and remove them.
	hasUncommitted := len(read.Changes.Files()) > 0 || step.To.Files != step.To.Head
	beyondCone := hasUncommitted && gitdir.IsSparse(read.GitDir)
	if err := e.announce(ctx, read, incoming, beyondCone); err != nil {
		return Written{}, err
	}
	files, err := e.stageFiles(ctx, read)
	if err != nil {
		return Written{}, err
	}
	if err := e.savePack(ctx, read.Temp, step); err != nil {
		return Written{}, err
	}
	j := e.newJournal()
	j.Advance = &advancing{Step: step, Branch: read.Head.Branch}
	lock, err := j.begin(e.w.Store)
	if err != nil {
		return Written{}, err
	}
	if err := e.buildIndex(ctx, lock, read, j.Advance, incoming); err != nil {
		return Written{}, errors.Join(err, j.end(e.w.Store))
	}
	if err := e.write(context.WithoutCancel(ctx), j, lock, files.Shielded(), read.Temp, beyondCone); err != nil {
		return Written{}, err
	}
	e.followSubmodules(ctx, incoming)
	return Written{files: files, commit: step.To.Files}, nil
}

// stageFiles returns a git whose index, a temporary one, has the worktree's files as they are now.
func (e *Edit) stageFiles(ctx context.Context, read Reading) (gitcmd.Git, error) {
	files, err := read.Stage(ctx, read.Temp, read.Changes)
	if err != nil {
		return files, err
	}
	files = files.Writer(e.w.GitConfig).OneFileAtATime()
	return files, files.RefreshIndex(ctx)
}

// savePack keeps the temporary objects that undoing the step would need after a kill.
func (e *Edit) savePack(ctx context.Context, temp *gitcmd.TempObjects, step Step) error {
	heads := lists.Distinct(step.From.Head, step.To.Head)
	drafts := lists.Except(lists.Distinct(step.From.Staged, step.From.Files, step.To.Files), heads)
	if temp.Lasting || len(drafts) == 0 {
		return nil
	}
	if err := os.MkdirAll(journals(e.w.Store).Dir(), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(packFile(e.w.Store, e.Worktree.Key()), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	writeErr := temp.Use(e.w.Git()).WritePack(ctx, file, gitcmd.Range{Want: drafts, Have: heads}, false)
	if err := cmp.Or(writeErr, file.Close()); err != nil {
		return errors.Join(err, disk.Remove(file.Name()))
	}
	return nil
}

// buildIndex proves that HEAD and the index are as planned, and builds the next index.
// That keeps the marks of the present one, and the paths of git add -N.
func (e *Edit) buildIndex(ctx context.Context, lock gitdir.IndexLock, read Reading, step *advancing, incoming []gitcmd.Difference) error {
	wt := e.Worktree
	head, headErr := e.w.HeadIn(ctx, wt.GitDir)
	restaged, stagedErr := read.Temp.Query(wt.Git()).Staged(ctx, step.From.Staged)
	index, indexErr := read.ReadIndex(ctx)
	if err := errors.Join(headErr, stagedErr, indexErr); err != nil {
		return err
	}
	if head != step.headBefore() || len(restaged) > 0 {
		return e.changedMeanwhile()
	}
	next, err := lock.BeginNextIndex(ctx)
	if err != nil {
		return err
	}
	g := wt.Git().Writer(e.w.GitConfig).WithIndex(next)
	if err := g.ReadTree(ctx, step.To.Staged); err != nil {
		return err
	}
	deleted := slices.DeleteFunc(slices.Clone(incoming), func(one gitcmd.Difference) bool { return !one.Deleted() })
	kept := capture.Index{Intended: lists.Except(index.Intended, gitcmd.Paths(deleted)), Marks: index.Marks}
	return kept.AddTo(ctx, g)
}

func (a *advancing) headBefore() gitdir.Head {
	return gitdir.Head{Branch: a.Branch, Commit: a.From.Head}
}

func (e *Edit) changedMeanwhile() error {
	return fault.New(fault.Busy, "someone used git in %s during the %s, so nothing was changed", e.Worktree.Name, e.command).
		Try("run the command again")
}

// write makes the changes, and takes them back if one of them fails.
func (e *Edit) write(ctx context.Context, j *journal, lock gitdir.IndexLock, files gitcmd.Git, temp *gitcmd.TempObjects, beyondCone bool) error {
	advance := files.Advance
	if beyondCone {
		advance = files.AdvanceBeyondCone
	}
	// Git fails rather than overwrite a file that has been edited since it was read.
	err := advance(ctx, j.Advance.From.Files, j.Advance.To.Files)
	if gitcmd.StoppedAtEdit(err) {
		refusal := fault.New(fault.Busy, "a file in %s was edited during the %s, so nothing was changed: %w", j.Name, e.command, err).
			Try("run the command again")
		return errors.Join(j.end(e.w.Store), refusal)
	}
	if err == nil {
		j.Advance.FilesDone = true
		err = j.save(e.w.Store)
		j.Advance.FilesDone = err == nil
	}
	if err == nil {
		err = j.moveBranch(ctx, e.w.Location)
	}
	if errors.Is(err, errHeadMoved) {
		err = e.changedMeanwhile()
	}
	if err != nil {
		return errors.Join(j.undo(ctx, e.w.Location, temp), err)
	}
	return j.installIndex(ctx, e.w.Store, lock)
}

// followSubmodules moves the submodules that have no work. Left behind, the next git commit -a would take them back.
func (e *Edit) followSubmodules(ctx context.Context, incoming []gitcmd.Difference) {
	wt := e.Worktree
	for _, one := range incoming {
		if !one.IsSubmodule() {
			continue
		}
		top := filepath.Join(wt.Path, one.Path)
		own, err := gitdir.Of(top)
		if err != nil {
			continue
		}
		if err := gitcmd.Checkout(top, own).FollowSubmodule(ctx, one.ID, filepath.Join(e.w.RepoDir(), one.Path)); err != nil {
			e.w.Warn("the submodule %s of %s is still at its old commit; run 'git submodule update' there", one.Path, wt.Name)
		}
	}
}

// Written is a worktree just after Advance.
type Written struct {
	// files has an index of the worktree's files, and commit is what they were meant to become.
	files  gitcmd.Git
	commit string
}

// PlainFiles returns the regular files that are as the step has them, and to which no filter applies.
func (w Written) PlainFiles(ctx context.Context) (map[string]bool, error) {
	entries, entriesErr := w.files.IndexEntries(ctx)
	filtered, filteredErr := w.files.FilteredFiles(ctx)
	editedBefore, stagedErr := w.files.Staged(ctx, w.commit)
	editedSince, unstagedErr := w.files.Unstaged(ctx)
	if err := errors.Join(entriesErr, filteredErr, stagedErr, unstagedErr); err != nil {
		return nil, err
	}
	isEdited := lists.Set(append(gitcmd.Paths(editedBefore), editedSince...))
	plain := map[string]bool{}
	for _, entry := range entries {
		plain[entry.Path] = strings.HasPrefix(entry.Mode, "100") && !filtered[entry.Path] && !isEdited[entry.Path]
	}
	return plain, nil
}
