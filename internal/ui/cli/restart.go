package cli

import (
	"context"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

func restartSpec() spec {
	return spec{
		name: "restart", group: working, make: of[restartCmd], summary: "Start a worktree's server again",
		detail: "It ends the post-start hook if the hook still runs. It then starts the hook as your settings have " +
			"it now, with your present environment. The agent is left alone.",
		examples: []string{"git agent-wt restart fix-login"},
	}
}

type restartCmd struct {
	NameArg
	JSONFlag
}

func (c *restartCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, wt, err := s.find(ctx, inProject, c.Name)
	if err != nil {
		return outcome{}, err
	}
	started, err := task.RestartServer(ctx, w, wt)
	if err != nil {
		return outcome{}, err
	}
	return show(started, func() { s.printStarted(started) }), nil
}

func restartLine(name string) string { return "git agent-wt restart " + shellescape.Quote(name) }

// failedServers says where the logs of the post-start hooks that have failed are.
func (notify notifier) failedServers(rows []overview.Row) {
	failed := slices.DeleteFunc(slices.Clone(rows), func(row overview.Row) bool { return !row.PostStart.HasFailed() })
	if len(failed) == 0 {
		return
	}
	text := fmt.Sprintf("see why with 'git agent-wt logs %s', and start it again with '%s'",
		failed[0].PostStart.Name, restartLine(failed[0].Name))
	if len(failed) == 1 {
		notify(false, "the post-start hook of "+failed[0].Name+" has ended; "+text)
		return
	}
	notify(false, phrase.Count(len(failed), "post-start hook")+" have ended; for the first, "+text)
}
