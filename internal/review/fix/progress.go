package fix

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Turn is what the agent did in one round.
type Turn struct {
	// Commit is the worktree's new HEAD, or nil if that has not moved.
	Commit *string `json:"commit"`
	// Files are those whose content has changed, committed or not.
	Files []string `json:"files"`
	// Answer is the agent's last message, if its client tells it.
	Answer *string `json:"answer"`
}

// ChangedNothing reports whether the worktree is as it was before the turn.
func (t Turn) ChangedNothing() bool { return t.Commit == nil && len(t.Files) == 0 }

// capture returns the worktree as commits, which exist only in the job's temporary objects.
func (j *job) capture(ctx context.Context) (capture.Commits, error) {
	work, err := capture.Open(ctx, j.Location, j.wt)
	if err != nil {
		return capture.Commits{}, err
	}
	work.Git = j.temp.Query(work.Git)
	changes, err := work.Uncommitted(ctx)
	if err != nil {
		return capture.Commits{}, err
	}
	commits, err := work.Commits(ctx, j.temp, changes)
	if errors.Is(err, capture.ErrConflicted) { // only the index is then left out
		return commits, nil
	}
	return commits, err
}

// recordTurn notes what the agent has changed since it got the message.
func (j *job) recordTurn(ctx context.Context, answer *string) error {
	after, err := j.capture(ctx)
	if err != nil {
		return err
	}
	changed, err := j.temp.Query(j.Git()).DiffTrees(ctx, j.before.Files, after.Files)
	if err != nil {
		return err
	}
	made := Turn{Files: phrase.List(gitcmd.Paths(changed)), Answer: answer}
	if after.Head != j.before.Head {
		made.Commit = &after.Head
	}
	j.result.Turns = append(j.result.Turns, made)
	return nil
}
