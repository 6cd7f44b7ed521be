package fix

import (
	"context"
	"errors"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// ending is the result of waiting for a turn. It has a turn or an error.
type ending struct {
	turn *turn.Turn
	err  error
}

// awaitTurn runs beside the other jobs, so it writes only j.ending.
func (j *job) awaitTurn(ctx context.Context) {
	ended, err := turn.Wait(ctx, j.Location, j.wt, j.options.Timeout)
	switch {
	case fault.Is(err, fault.Timeout):
		err = fault.New(fault.Refused, "%s %w after %s", j.wt.Name, turn.ErrAtWork, j.options.Timeout).
			Try("look at it with 'git agent-wt attach %s', or run fix again to go on waiting", j.wt.Name)
	case err == nil && ended.Outcome == turn.NeedsUser:
		err = ended.Err()
	}
	j.ending = &ending{turn: ended, err: err}
}

// checkAgent keeps fix from judging work that is half done. It reports whether to wait for the agent first.
// A worktree whose agent cannot be reached passes, because it may have nothing to be fixed.
func (j *job) checkAgent(ctx context.Context) (mustWait bool, err error) {
	_, err = turn.Check(ctx, j.Workspace, j.wt)
	switch {
	case errors.Is(err, turn.ErrNeedsUser):
		return false, err
	case !errors.Is(err, turn.ErrAtWork):
		return false, nil
	case j.isCalledByItsAgent(ctx):
		return false, fault.New(fault.Refused, "the agent of %s cannot wait for its own turn to end", j.wt.Name).
			Try("'git agent-wt check %s' shows what fails", j.wt.Name)
	case !j.options.Wait || j.ending != nil:
		return false, err
	}
	j.Note("waiting for the agent of %s to end its turn", j.wt.Name)
	return true, nil
}

func (j *job) isCalledByItsAgent(ctx context.Context) bool {
	task := worktree.AgentIn(ctx, j.Location, j.wt).Task
	return task != "" && task == os.Getenv(workspace.TaskVariable)
}
