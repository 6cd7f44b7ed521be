package edit

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// Pause is a merge or rebase that git itself makes in the worktree, so that it stops at a conflict for someone to resolve.
type Pause struct {
	From capture.Commits
	// Onto is the commit to merge, or to rebase onto.
	Onto string
	// Upstream has the commits that a rebase leaves out. It is "" for a merge.
	Upstream string
	// Base is the base of a merge, or "" for git's own.
	Base string
	// Message is that of a merge.
	Message string
	// Incoming are the files that git may write before it stops.
	Incoming []gitcmd.Difference
}

// NotPausedError means that git has failed before it came to the conflict, and that the worktree is as it was.
type NotPausedError struct{ Cause error }

func (e *NotPausedError) Error() string { return "git could not stop there: " + e.Cause.Error() }

// Pause runs the merge or the rebase, and reports whether git has stopped at a conflict. Git may also meet no conflict.
func (e *Edit) Pause(ctx context.Context, read Reading, pause Pause) (isPaused bool, err error) {
	if err := checkCanPause(ctx, e.Worktree, read); err != nil {
		return false, err
	}
	beyondCone := len(read.Changes.Files()) > 0 && gitdir.IsSparse(read.GitDir)
	if err := e.announce(ctx, read, pause.Incoming, beyondCone); err != nil {
		return false, err
	}
	j, err := e.newPauseJournal(ctx, read, pause)
	if err != nil {
		return false, err
	}
	if err := j.save(e.w.Store); err != nil {
		return false, err
	}
	ctx = context.WithoutCancel(ctx)
	gitErr := j.start(ctx, read.Temp, pause)
	isPaused, err = j.settle(ctx, e.w.Location)
	if err != nil || isPaused || gitErr == nil {
		return isPaused, err
	}
	return false, &NotPausedError{gitErr}
}

func (e *Edit) newPauseJournal(ctx context.Context, read Reading, pause Pause) (*pauseJournal, error) {
	index, err := read.ReadIndex(ctx)
	if err != nil {
		return nil, err
	}
	wt := e.Worktree
	j := &pauseJournal{
		Name: wt.Name, WorktreeID: wt.ID, Top: wt.Path, GitDir: wt.GitDir, Undo: e.undo, Intended: index.Intended,
		Onto: pause.Onto, Start: &pauseStart{Branch: read.Head.Branch, Head: pause.From.Head, IsMerge: pause.Upstream == ""},
	}
	if j.Start.IsMerge {
		j.Start.Uncommitted = read.Changes.Files()
		return j, nil
	}
	all, err := read.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	j.Start.Untracked = lists.Except(all.NewFiles(), read.Changes.Files())
	j.Start.Head, err = capture.CommitHeldWork(ctx, j.git(), pause.From)
	return j, err
}

// start runs git. That rebases only a clean checkout, so HEAD first moves to the commits that hold the uncommitted work.
func (j *pauseJournal) start(ctx context.Context, temp *gitcmd.TempObjects, pause Pause) error {
	g, held := j.git(), j.Start.Head
	if j.Start.IsMerge && pause.Base != "" {
		return g.StartMergeFrom(ctx, temp, pause.Base, gitcmd.MergePair{Ours: held, Theirs: pause.Onto}, pause.Message)
	}
	if j.Start.IsMerge {
		return g.StartMerge(ctx, pause.Onto, pause.Message)
	}
	if held != pause.From.Head {
		if err := g.MoveRef(ctx, "HEAD", pause.From.Head, held, "sync: hold the uncommitted work"); err != nil {
			return err
		}
	}
	if held != pause.From.Head || len(j.Intended) > 0 {
		if err := j.stageHeld(ctx, pause.From); err != nil {
			return err
		}
	}
	return g.Rebase(ctx, pause.Onto, pause.Upstream)
}

// stageHeld makes the index that of the last held commit.
func (j *pauseJournal) stageHeld(ctx context.Context, from capture.Commits) error {
	g := j.git()
	unstaged, err := g.DiffTrees(ctx, from.Staged, from.Files)
	if err != nil {
		return err
	}
	// Reading the tree would leave an empty file of git add -N as it is.
	if err := g.SetEntries(ctx, gitcmd.Entries(unstaged)); err != nil {
		return err
	}
	if err := g.ReadTree(ctx, j.Start.Head); err != nil {
		return err
	}
	return g.RefreshIndex(ctx)
}

// checkCanPause refuses for the work that would not come back after a rewind or an abort.
func checkCanPause(ctx context.Context, wt workspace.Worktree, read Reading) error {
	var large []string
	for _, file := range read.Changes.Files() {
		if checkpoint.IsTooLarge(filepath.Join(wt.Path, file)) {
			large = append(large, file)
		}
	}
	if len(large) > 0 {
		return fault.New(fault.Refused, "%s has uncommitted files that are too large for a checkpoint: %s", wt.Name, phrase.Few(large)).
			Try("commit them, ignore them or move them aside, and sync again")
	}
	marks, marksErr := read.Marks(ctx)
	hidden, hiddenErr := read.HiddenEdits(ctx, marks)
	if assumed := lists.Except(hidden, marks.SkipWorktree); len(assumed) > 0 {
		return fault.New(fault.Refused, "%s has edits under assume-unchanged, which an abort would drop: %s", wt.Name, phrase.Few(assumed)).
			Try("clear that with 'git update-index --no-assume-unchanged', and sync again")
	}
	return errors.Join(marksErr, hiddenErr)
}
