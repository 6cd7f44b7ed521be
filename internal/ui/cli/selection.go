package cli

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Selection is some existing worktrees.
type Selection struct {
	Names []string `arg:"" optional:"" name:"name" predictor:"worktree" help:"Give names or paths. The default is the worktree you are in."`
	Team  string   `placeholder:"T" predictor:"team" help:"Choose the worktrees of this team's tasks."`
}

// find returns the chosen worktrees, each once. It fails if any of them does not exist.
func (c Selection) find(ctx context.Context, loc *workspace.Location) (worktrees []workspace.Worktree, err error) {
	switch {
	case c.Team != "" && len(c.Names) > 0:
		return nil, fault.New(fault.Usage, "--team cannot go with names").Try("give one or the other")
	case c.Team != "":
		worktrees, err = task.TeamWorktrees(loc, c.Team)
		if err == nil && len(worktrees) == 0 {
			loc.Note("the team %s has no worktrees left", c.Team)
		}
		return worktrees, err
	case len(c.Names) == 0:
		c.Names = []string{""}
	}
	for _, name := range c.Names {
		wt, err := loc.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(worktrees, func(earlier workspace.Worktree) bool { return earlier.ID == wt.ID }) {
			worktrees = append(worktrees, wt)
		}
	}
	return worktrees, nil
}

// selected loads the workspace, and finds the worktrees.
func (s *invocation) selected(ctx context.Context, how loader, c Selection) (*workspace.Workspace, []workspace.Worktree, error) {
	w, err := s.load(ctx, how)
	if err != nil {
		return nil, nil, err
	}
	worktrees, err := c.find(ctx, w.Location)
	return w, worktrees, err
}
