package cli

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/agent/install"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

func installSpec() spec {
	return spec{
		name: "install", group: connect, make: of[installCmd],
		summary: "Connect an agent client, or install the man page",
		detail: "For a client, it adds the hooks and the MCP server to the project's settings. Running it again " +
			"upgrades them, and takes back an earlier --grant-root unless you repeat that flag. Everything else " +
			"in a file is kept, including comments. If a file cannot be edited safely, it is left alone, and " +
			"you are shown the lines to paste.",
		examples: []string{"git agent-wt install claude-code", "git agent-wt install codex --dry-run", "git agent-wt install man"},
	}
}

type installCmd struct {
	What      string `arg:"" enum:"claude-code,codex,cursor,gemini,opencode,vscode,man" help:"Choose claude-code, codex, cursor, gemini, opencode, vscode or man."`
	User      bool   `xor:"user" help:"Change your own settings, for all projects, and not this project's."`
	GrantRoot bool   `xor:"user,uninstall" help:"Open all worktrees to the client. Each agent can then change its siblings."`
	DryRun    bool   `help:"Only show what would change."`
	Uninstall bool   `xor:"uninstall" help:"Take out what install put in."`
	JSONFlag
	// isBrief makes a dry run name the files without their lines.
	isBrief bool
}

func (c *installCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	result, err := c.install(ctx, s, install.Options{DryRun: c.DryRun, Uninstall: c.Uninstall, GrantRoot: c.GrantRoot})
	return show(result, func() {
		for _, file := range result.Files {
			c.print(s, file)
		}
		for _, obstacle := range result.Obstacles {
			s.notify(true, obstacle)
		}
		if result.Next != nil && err == nil {
			s.notify(false, *result.Next)
		}
	}), err
}

func (c *installCmd) install(ctx context.Context, s *invocation, options install.Options) (*install.Result, error) {
	if c.What == "man" {
		page, err := manPage()
		if err != nil {
			return nil, err
		}
		return install.Man(page, options)
	}
	if c.User {
		return install.ForUser(c.What, options)
	}
	w, err := s.load(ctx, inProject)
	if err != nil {
		return nil, err
	}
	return install.ForProject(ctx, w, c.What, options)
}

func (c *installCmd) print(s *invocation, file install.File) {
	verb := string(file.Action)
	entries := phrase.Or(file.Entries, "")
	switch {
	case file.Action == install.Skipped && c.Uninstall:
		s.out.Line("skipped %s; take these lines out by hand:", file.Path)
	case file.Action == install.Skipped:
		s.out.Line("skipped %s; merge these lines in by hand:", file.Path)
	case c.DryRun && file.Action != install.Unchanged:
		s.out.Line("would %s %s", strings.TrimSuffix(verb, "d"), file.Path)
		if c.isBrief {
			return
		}
	default:
		s.out.Line("%s %s", verb, file.Path)
		return
	}
	for line := range strings.Lines(entries) {
		s.out.Line("%s", strings.TrimRight("    "+line, " \n"))
	}
}
