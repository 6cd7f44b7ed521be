package cli

import (
	"context"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/agent-wt/git-agent-wt/internal/clients"
	"github.com/agent-wt/git-agent-wt/internal/mcp"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
)

func clientCommands() []spec {
	return []spec{{
		name: "install", group: connect, make: of[installCmd], summary: "Connect an agent client, or install the man page",
		detail: "For a client, it adds the MCP server and access to the worktrees to the project's settings, and for Claude Code the hooks too. " +
			"All else in a file is kept, comments included. A file that cannot be edited safely is left alone, and the lines to paste are shown.",
		examples: []string{"git agent-wt install claude-code", "git agent-wt install codex --dry-run", "git agent-wt install man"},
	}, {
		name: "hook", group: connect, make: of[hookCmd], summary: "Serve Claude Code's WorktreeCreate and WorktreeRemove",
		detail:   "It reads the event from stdin. It removes only our own worktrees, and none that holds work.",
		examples: []string{`echo '{"hook_event_name": "WorktreeCreate", "name": "fix-login"}' | git agent-wt hook claude-code`},
	}, {
		name: "mcp", group: connect, make: of[mcpCmd], summary: "Serve worktree tools to an MCP client, on stdin and stdout",
		detail:   "A connection removes only the worktrees that it created, and can neither force a removal nor empty the trash.",
		examples: []string{"git agent-wt mcp", "git agent-wt mcp --allow-run"},
	}}
}

type hookCmd struct {
	Client string `arg:"" enum:"claude-code" help:"The client that calls: claude-code."`
}

// explainWait is for someone who types a command that a client should start, and would see it hang.
func (s *invocation) explainWait(awaited string) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		s.notify(false, "waiting for "+awaited+" on stdin; to connect a client, see 'git agent-wt help install'")
	}
}

func (*hookCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	s.explainWait("Claude Code's event")
	event, err := unlessInterrupted(ctx, func() (clients.Event, error) { return clients.ReadEvent(os.Stdin) })
	if err != nil {
		return outcome{}, err
	}
	path, err := event.Serve(ctx, s.console())
	if path == "" {
		return outcome{}, err
	}
	return outcome{text: func() { s.out.path(path) }}, err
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

type mcpCmd struct {
	AllowRun bool `help:"Add run_task, which runs commands outside the client's sandbox."`
}

func (c *mcpCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	s.explainWait("an MCP client")
	return outcome{}, mcp.Serve(ctx, mcp.Options{Version: s.version, Console: s.console(), AllowRun: c.AllowRun})
}

type installCmd struct {
	What      string `arg:"" enum:"claude-code,codex,cursor,gemini,vscode,man" help:"claude-code, codex, cursor, gemini, vscode or man."`
	DryRun    bool   `help:"Only show what would change."`
	Uninstall bool   `help:"Take out what install put in."`
	JSONFlag
}

func (c *installCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	result, err := c.install(ctx, s, clients.Options{DryRun: c.DryRun, Uninstall: c.Uninstall})
	return show(result, func() {
		for _, file := range result.Files {
			c.print(s, file)
		}
		if result.Next != nil && err == nil {
			s.notify(false, *result.Next)
		}
	}), err
}

func (c *installCmd) install(ctx context.Context, s *invocation, options clients.Options) (*clients.Installation, error) {
	if c.What == "man" {
		page, err := manPage()
		if err != nil {
			return nil, err
		}
		return clients.InstallMan(page, options)
	}
	w, err := s.load(ctx, inProject)
	if err != nil {
		return nil, err
	}
	return clients.Install(ctx, w, c.What, options)
}

func (c *installCmd) print(s *invocation, file clients.File) {
	verb, entries := string(file.Action), phrase.Or(file.Entries, "")
	switch {
	case file.Action == clients.Skipped && c.Uninstall:
		s.out.line("skipped %s; take these lines out by hand:", file.Path)
	case file.Action == clients.Skipped:
		s.out.line("skipped %s; merge these lines in by hand:", file.Path)
	case c.DryRun && file.Action != clients.Unchanged:
		s.out.line("would %s %s", strings.TrimSuffix(verb, "d"), file.Path)
	default:
		s.out.line("%s %s", verb, file.Path)
		return
	}
	for line := range strings.Lines(entries) {
		s.out.line("%s", strings.TrimRight("    "+line, " \n"))
	}
}
