package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/session"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// invocation is one run of the program.
type invocation struct {
	version  string
	json     bool
	out, err *term.Stream
	// loc is set once the command has looked for its repository.
	loc *workspace.Location
	// opened has every repository that the command has opened, for closing.
	opened []*workspace.Location
}

// find loads the workspace, and finds the worktree that an argument means.
func (s *invocation) find(ctx context.Context, how loader, name string) (*workspace.Workspace, workspace.Worktree, error) {
	w, err := s.load(ctx, how)
	if err != nil {
		return nil, workspace.Worktree{}, err
	}
	wt, err := w.Find(ctx, name)
	return w, wt, err
}

func (s *invocation) console() workspace.Console {
	console := workspace.Console{Output: s.err.File, Notify: s.notify}
	if s.err.IsTerminal {
		console.Progress = s.err.File
	}
	return console
}

func (s *invocation) notify(warning bool, text string) {
	if warning {
		s.err.Labelled("warning", term.Yellow, text)
	} else {
		s.err.Labelled("note", term.Dim, text)
	}
}

// confirm asks on a terminal, and elsewhere fails with the flag to pass.
func (s *invocation) confirm(ctx context.Context, question string, otherwise *fault.Error) error {
	if !s.canAsk() {
		return otherwise.Try("pass --yes to go ahead")
	}
	fmt.Fprintf(s.err.File, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if line, _ := bufio.NewReader(os.Stdin).ReadString('\n'); line != "" {
			answers <- strings.ToLower(strings.TrimSpace(line))
		}
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer, isAnswered := <-answers:
		if !isAnswered {
			s.err.Line("")
			return fault.New(fault.Failed, "%w", errNoAnswer).Try("answer y to go ahead")
		}
		if answer != "y" && answer != "yes" {
			return fault.New(fault.Failed, "%w", errDeclined).Try("answer y to go ahead")
		}
		return nil
	}
}

// open opens the repository of dir, which stays open until the command has run.
func (s *invocation) open(ctx context.Context, dir string) (*workspace.Location, error) {
	loc, err := app.Open(ctx, dir, s.console())
	if err != nil {
		return nil, err
	}
	s.opened = append(s.opened, loc)
	return loc, nil
}

// close starts what the command has made due.
func (s *invocation) close(ctx context.Context, isQuery bool) {
	for _, loc := range s.opened {
		if isQuery {
			app.CloseQuery(ctx, loc)
		} else {
			app.Close(ctx, loc)
		}
	}
}

// locate opens the caller's repository.
func (s *invocation) locate(ctx context.Context) (loc *workspace.Location, err error) {
	s.loc, err = s.open(ctx, "")
	return s.loc, err
}

// sessionHome opens the repository in which the caller's session began.
// It returns nil unless the caller has since changed to another repository.
func (s *invocation) sessionHome(ctx context.Context) *workspace.Location {
	main := os.Getenv("AGENT_WT_MAIN")
	if main == "" || os.Getenv(session.Variable) == "" {
		return nil
	}
	home, err := app.Open(ctx, main, s.console())
	if err != nil || home.Store == s.loc.Store {
		return nil
	}
	s.opened = append(s.opened, home)
	return home
}

// load is locate for a command that needs the settings. how is one of Location's ways to load them.
func (s *invocation) load(ctx context.Context, how loader) (*workspace.Workspace, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return nil, err
	}
	return how(loc, ctx)
}

type loader func(*workspace.Location, context.Context) (*workspace.Workspace, error)

// Where a command can run.
var (
	anywhere  loader = (*workspace.Location).Load
	inProject loader = (*workspace.Location).LoadProject
	inGit     loader = (*workspace.Location).LoadGit
)

func (s *invocation) canAsk() bool { return s.err.IsTerminal && term.NewStream(os.Stdin).IsTerminal }
