package cli

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/agent/install"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// guide is init on a terminal. It writes the settings unless they exist, and then offers each step that is left.
// A step that fails does not hold up the others, and is reported at the end.
func (s *invocation) guide(ctx context.Context, w *workspace.Workspace) error {
	written, err := worktree.Init(ctx, w)
	if err != nil && !fault.Is(err, fault.Exists) {
		return err
	}
	if w, err = w.Reload(ctx); err != nil {
		return err
	}
	s.showFindings(w, written)

	offers := []func(context.Context, *workspace.Workspace) error{s.offerTrust, s.offerCheck}
	for _, name := range install.Unconnected(ctx, w) {
		offers = append(offers, func(ctx context.Context, _ *workspace.Workspace) error {
			return s.offerClient(ctx, name)
		})
	}
	var failures []error
	for _, offer := range append(offers, s.offerShell) {
		err := offer(ctx, w)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, errNoAnswer) {
			break
		}
		if err != nil && !errors.Is(err, errDeclined) {
			failures = append(failures, err)
		}
	}
	s.out.Line("")
	if written != nil {
		s.out.Line("Commit %s when you have read it. It works here without a commit.", config.CommittedFile)
	}
	if len(failures) == 0 {
		s.out.Line(`Next, start an agent: git agent-wt run --tmux --prompt "your task"`)
	}
	return errors.Join(failures...)
}

// showFindings says what the settings do, and what they miss. written is nil if they were there before.
func (s *invocation) showFindings(w *workspace.Workspace, written *worktree.Initialised) {
	if written == nil {
		s.out.Line("%s exists already, and stays as it is.", config.CommittedFile)
	} else {
		s.out.Line("Wrote %s.", written.Path)
	}
	list := func(label string, approved, withheld []string) {
		if len(approved) == 0 {
			approved = withheld
		}
		if len(approved) == 0 {
			approved = []string{"nothing"}
		}
		for _, value := range approved {
			s.out.Line("  %-9s %s", label, value)
			label = ""
		}
	}
	list("copies", w.Settings.Setup.Copy, nil)
	list("installs", w.Settings.Hooks.Prepare, w.Settings.Withheld.Prepare)
	list("tests", w.Settings.Hooks.Check, w.Settings.Withheld.Check)
	if written != nil {
		for _, warning := range written.Warnings {
			s.out.Labelled("missed", term.Yellow, warning)
		}
	}
}

// agree asks about an offer that has just been shown.
func (s *invocation) agree(ctx context.Context, question string) error {
	return s.confirm(ctx, question, fault.New(fault.Usage, "init can ask only on a terminal"))
}

// perform runs another command as a step of this one, and prints its result.
func (s *invocation) perform(ctx context.Context, c command) error {
	result, err := c.run(ctx, s)
	if result.text != nil {
		result.text()
	}
	return err
}

func (s *invocation) offerTrust(ctx context.Context, w *workspace.Workspace) error {
	if !w.Settings.Unapproved {
		return nil
	}
	s.out.Line("")
	s.out.Line("These settings can run commands, so they take effect only once you approve them:")
	return s.perform(ctx, &trustCmd{})
}

func (s *invocation) offerCheck(ctx context.Context, w *workspace.Workspace) error {
	w, err := w.Reload(ctx) // the hooks may just have been approved
	if err != nil {
		return err
	}
	commit, err := check.UntriedBase(ctx, w)
	if err != nil {
		s.notify(true, "the check cannot be tried yet: "+err.Error())
	}
	if commit == "" {
		return nil
	}
	s.out.Line("")
	s.out.Line("The check sets up a checkout of %.12s under %s, and runs there:", commit, w.Root())
	hooks := w.Settings.Hooks
	for _, commands := range [][]string{hooks.Prepare, hooks.PostCreate, hooks.Check, hooks.PreRemove} {
		for _, command := range commands {
			s.out.Line("    %s", command)
		}
	}
	if err := s.agree(ctx, "Try the check now?"); err != nil {
		return err
	}
	if err := check.Base(ctx, w, commit, s.err.File); err != nil {
		s.out.Line("the check did not pass; the reason follows after the other steps")
		return fault.New(fault.From(err).Code, "the check did not pass: %w", err).
			Try("fix the tests or the hooks in %s, and run 'git agent-wt init' again", config.CommittedFile)
	}
	s.out.Line("the check passed")
	return nil
}

func (s *invocation) offerClient(ctx context.Context, name string) error {
	s.out.Line("")
	s.out.Line("Found %s. Connecting it lets the sessions that you start yourself use these worktrees:", name)
	if err := s.perform(ctx, &installCmd{What: name, DryRun: true, isBrief: true}); err != nil {
		return err
	}
	s.out.Line("To read the lines that it adds, run 'git agent-wt install %s --dry-run'.", name)
	if err := s.agree(ctx, "Connect "+name+"?"); err != nil {
		return err
	}
	if err := s.perform(ctx, &installCmd{What: name}); err != nil {
		return err
	}
	s.out.Line("Commit the files that it changed in this repository, so that every worktree has them.")
	return nil
}

func (s *invocation) offerShell(ctx context.Context, _ *workspace.Workspace) error {
	leftAlone := func(err error) error {
		return fault.New(fault.Failed, "your shell was not connected: %s", strings.ReplaceAll(err.Error(), "\n", ": ")).
			Try("add the line from 'git agent-wt help shell-init' to its startup file yourself")
	}
	startup, err := install.StartupOf(ctx, os.Getenv("SHELL"), runtime.GOOS)
	if err != nil {
		return leftAlone(err)
	}
	if startup == nil {
		return nil
	}
	isConnected, err := startup.IsConnected()
	if err != nil {
		return leftAlone(err)
	}
	if isConnected {
		return nil
	}
	s.out.Line("")
	s.out.Line("For the short command awt and completion, this line goes at the end of %s:", startup.Path)
	s.out.Line("    %s", startup.Line)
	if err := s.agree(ctx, "Connect "+startup.Shell+"?"); err != nil {
		return err
	}
	if err := startup.Connect(); err != nil {
		return leftAlone(err)
	}
	s.out.Line("updated %s; a new terminal will have awt", startup.Path)
	return nil
}

// The ways in which a question ends without a yes: another answer, or the end of the input.
var (
	errDeclined = errors.New("nothing was changed")
	errNoAnswer = errors.New("there was no answer, so nothing was changed")
)
