package turn

import (
	"context"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Wait returns once the worktree's agent has answered the last message, needs the user, or has ended.
// The task of a headless agent has ended by then too. A timeout of 0 sets no limit.
func Wait(ctx context.Context, loc *workspace.Location, wt workspace.Worktree, timeout time.Duration) (*Turn, error) {
	f, err := followWorktree(loc, wt.Record)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, noAgent(wt.Name, "")
	}
	turns, err := await(ctx, []*followed{f}, task.WaitOptions{Timeout: timeout})
	if err != nil {
		return nil, err
	}
	return turns[0], nil
}

// Turns is the result of wait --turn.
type Turns struct {
	Turns []*Turn `json:"turns"`
}

// WaitForAll is Wait for the agents that the options choose. After a timeout it still says how each turn stands.
func WaitForAll(ctx context.Context, loc *workspace.Location, options task.WaitOptions) (*Turns, error) {
	agents, err := choose(ctx, loc, options.Choice)
	if err != nil {
		return nil, err
	}
	turns, err := await(ctx, agents, options)
	return &Turns{Turns: phrase.List(turns)}, err
}

// choose finds the agents by name or by team. With neither, it finds all that run, whoever has started them.
func choose(ctx context.Context, loc *workspace.Location, choice task.Choice) (agents []*followed, err error) {
	if len(choice.Names) > 0 && choice.Team == "" {
		for _, name := range choice.Names {
			f, err := followNamed(ctx, loc, name)
			if err != nil {
				return nil, err
			}
			agents = append(agents, f)
		}
		return agents, nil
	}
	records, err := choice.Records(ctx, loc)
	for _, record := range records {
		agents = append(agents, followTask(loc, record))
	}
	if err != nil || choice.Team != "" {
		return agents, err
	}
	worktrees, _, err := loc.Store.Worktrees().All()
	table, _ := proc.Scan() // the ancestors are found without the table too
	callers := table.Callers()
	for _, wt := range worktrees {
		// The caller's own agent is left out, since it would wait for itself forever.
		report := activity.Read(loc.Store, wt.ID)
		if report != nil && report.Task == "" && report.Process.Life() == proc.Alive && !callers[report.Process.PID] {
			agents = append(agents, &followed{loc: loc, name: wt.Name, worktree: wt})
		}
	}
	return agents, err
}

// followNamed finds the agent of the worktree with that name, or else the task with that id or name.
func followNamed(ctx context.Context, loc *workspace.Location, name string) (*followed, error) {
	wt, findErr := loc.Find(ctx, name)
	if findErr == nil {
		if f, err := followWorktree(loc, wt.Record); f != nil || err != nil {
			return f, err
		}
	}
	record, err := task.Find(ctx, loc, name)
	switch {
	case err == nil:
		return followTask(loc, record), nil
	case findErr == nil && fault.Is(err, fault.NotFound):
		return nil, noAgent(wt.Name, "")
	}
	return nil, err
}

// await looks at the agents until none of them works. With Any or Attention it may return sooner, and then lists only
// the turns that are over.
func await(ctx context.Context, agents []*followed, options task.WaitOptions) ([]*Turn, error) {
	turns := make([]*Turn, len(agents))
	for _, f := range agents {
		f.isAwaited = true
	}
	var pace pacer
	for began := time.Now(); ; {
		count := map[Outcome]int{}
		for i, f := range agents {
			// A turn that is over stays over. A question may be answered while the other agents work.
			if turns[i] == nil || turns[i].Outcome == Working || turns[i].Outcome == NeedsUser {
				var err error
				if turns[i], err = f.look(ctx); err != nil {
					return nil, err
				}
			}
			count[turns[i].Outcome]++
		}
		switch working := count[Working]; {
		case working == 0, options.Any && working < len(agents), options.Attention && count[NeedsUser] > 0:
			return slices.DeleteFunc(turns, func(t *Turn) bool { return t.Outcome == Working }), nil
		case options.Timeout > 0 && time.Since(began) >= options.Timeout:
			who := phrase.Count(working, "agent")
			return turns, fault.New(fault.Timeout, "%s still at work after %s", who, options.Timeout).
				Try("wait again, or see 'git agent-wt list'")
		}
		if err := pace.pause(ctx); err != nil {
			return turns, err
		}
	}
}
