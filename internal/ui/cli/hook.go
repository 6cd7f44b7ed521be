package cli

import (
	"context"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/ui/clienthook"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func hookSpec() spec {
	return spec{
		name: "hook", group: connect, make: of[hookCmd], isForPrograms: true,
		summary: "Serve Claude Code's WorktreeCreate and WorktreeRemove",
		detail: "Claude Code calls this command, and passes the event on stdin. It removes only the worktrees that " +
			"this tool manages, and never one that holds work.",
		examples: []string{`echo '{"hook_event_name": "WorktreeCreate", "name": "fix-login"}' | git agent-wt hook claude-code`},
	}
}

type hookCmd struct {
	Client string `arg:"" enum:"claude-code" help:"Name the calling client, which must be claude-code."`
}

func (*hookCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	s.explainWait("Claude Code's event")
	event, err := unlessInterrupted(ctx, func() (clienthook.Event, error) { return clienthook.ReadEvent(os.Stdin) })
	if err != nil {
		return outcome{}, err
	}
	path, err := event.Serve(ctx, s.console())
	if path == "" {
		return outcome{}, err
	}
	return outcome{text: func() { s.out.Path(path) }}, err
}

// explainWait is for someone who types a command that a client should start, and would see it hang.
func (s *invocation) explainWait(awaited string) {
	if term.NewStream(os.Stdin).IsTerminal {
		s.notify(false, "waiting for "+awaited+" on stdin; to connect a client, see 'git agent-wt help install'")
	}
}

// unlessInterrupted lets a signal end a wait for input.
func unlessInterrupted[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
