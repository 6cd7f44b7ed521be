package checkpoint

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

const (
	// mostScans limits the scans for one checkpoint. The last is kept in any case, since it holds the files.
	mostScans = 3
	// gitTime is how long after locking the index a git is waited for. An older lock may be that of a git which has
	// died, or which waits for an editor.
	gitTime = 2 * time.Second
	// headTime is how long a git may take to move HEAD once it has unlocked the index.
	headTime = 50 * time.Millisecond
)

// scanBetweenGits reads the worktree while no git command changes it. A scan beside git reset --hard could pair the
// old HEAD with the new files, and rewind would then go back to a state that nobody has made.
func (l Log) scanBetweenGits(ctx context.Context, wt workspace.Worktree, options Options) (scanner, *State, error) {
	// A command that changes the worktree may hold the index itself. No git can write then.
	holdsIndex := options.Reason.isOfEdit() && gitdir.IsIndexLockOurs(wt.GitDir)
	deadline := time.Now().Add(gitTime)
	for scans := 1; ; scans++ {
		if !holdsIndex {
			awaitGit(wt.GitDir, deadline)
		}
		indexWritten := gitdir.IndexTime(wt.GitDir)
		c, err := capture.Open(ctx, l.w.Location, wt)
		if err != nil {
			return scanner{}, nil, err
		}
		s := newScanner(l, c, wt)
		state, err := s.scan(ctx, options)
		if err != nil || holdsIndex || scans == mostScans {
			return s, state, err
		}
		// Git locks the index, writes the files, replaces the index, and then moves HEAD. We look in that order.
		if gitdir.IndexLockedWithin(wt.GitDir, gitTime) || !gitdir.IndexTime(wt.GitDir).Equal(indexWritten) {
			continue
		}
		head, err := l.w.HeadIn(ctx, wt.GitDir)
		if err != nil || head == c.Head {
			return s, state, err
		}
	}
}

// awaitGit waits for a git command that has just locked the index.
func awaitGit(gitDir string, deadline time.Time) {
	if !gitdir.IndexLockedWithin(gitDir, gitTime) {
		return
	}
	for gitdir.IndexLockedWithin(gitDir, gitTime) && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(headTime)
}

func newScanner(l Log, c capture.Checkout, wt workspace.Worktree) scanner {
	c.Git = c.ReadOnly().WithoutHooks()
	if c.Head.Commit == "" { // its branch has been deleted, or is an orphan
		c.Head.Commit = wt.StartCommit
	}
	return scanner{l, c, wt}
}
