package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func stopSpec() spec {
	return spec{
		name: "stop", group: working, make: of[stopCmd],
		summary:  "End tasks and all their processes, and keep their work",
		detail:   "Each process gets SIGTERM, and is killed if it still runs 5 seconds later.",
		examples: []string{"git agent-wt stop tests", "git agent-wt stop --all --servers"},
	}
}

type stopCmd struct {
	Tasks   []string `arg:"" optional:"" name:"task" predictor:"task" help:"Give ids or names. The default is the task of the worktree you are in."`
	Team    string   `placeholder:"T" predictor:"team" help:"Stop the members of this team."`
	All     bool     `help:"Stop every task that is still at work, except the servers."`
	Servers bool     `help:"Stop every worktree's server: its post-start hook, and what that has left running."`
	JSONFlag
}

func (c *stopCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	switch isNamed := len(c.Tasks) > 0 || c.Team != ""; {
	case c.All && isNamed:
		return outcome{}, fault.New(fault.Usage, "--all cannot go with names or --team").Try("give one or the other")
	case c.Servers && isNamed:
		return outcome{}, fault.New(fault.Usage, "--servers cannot go with names or --team").
			Try("one worktree's server is the task NAME:post-start")
	case c.All || c.Servers:
		return c.stopEvery(ctx, s, loc)
	case !isNamed:
		c.Tasks = []string{""}
	}
	stopped, err := task.Stop(ctx, loc, task.Choice{Names: c.Tasks, Team: c.Team})
	return show(stopped, func() { s.printEndings(stopped.Tasks) }), err
}

// stoppedAll is the result of stop --all and stop --servers.
type stoppedAll struct {
	Tasks       []*task.Task `json:"tasks"`
	ServersLeft []*task.Task `json:"serversLeft"`
}

func (c *stopCmd) stopEvery(ctx context.Context, s *invocation, loc *workspace.Location) (outcome, error) {
	stopped := &task.Tasks{Tasks: []*task.Task{}}
	var err error
	if c.All {
		if stopped, err = task.Stop(ctx, loc, task.Choice{}); stopped == nil {
			return outcome{}, err
		}
	}
	var servers []*task.Task
	var serversErr error
	if c.Servers { // an agent on a host that does not answer is no reason to leave them
		servers, serversErr = task.StopServers(ctx, loc)
	}
	left, leftErr := task.RunningServers(loc)
	result := &stoppedAll{Tasks: append(stopped.Tasks, servers...), ServersLeft: left}
	return show(result, func() {
		if len(result.Tasks) == 0 && !c.All {
			s.notify(false, "no server is running")
			return
		}
		if len(stopped.Tasks) > 0 || len(result.Tasks) == 0 {
			s.printEndings(stopped.Tasks)
		}
		s.printServers(servers, left)
	}), errors.Join(err, serversErr, leftErr)
}

func (s *invocation) printServers(stopped, left []*task.Task) {
	for _, server := range stopped {
		s.out.Labelled(server.Name, term.StateStyle(string(task.Stopped)), "was stopped")
	}
	var names []string
	for _, server := range left {
		names = append(names, phrase.Or(server.WorktreeName, server.Name))
	}
	if len(left) > 0 {
		s.notify(false, fmt.Sprintf("left %s running, in %s; 'git agent-wt stop --servers' ends every server",
			phrase.Count(len(left), "server"), strings.Join(lists.Distinct(names...), ", ")))
	}
}
