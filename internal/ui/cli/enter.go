package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/run/session"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func enterSpec() spec {
	return spec{
		name: "enter", group: working, make: of[enterCmd], handlesSignals: true,
		summary: "Create or reuse a worktree, and open a shell in it",
		detail: "It starts $SHELL in the worktree. If you call it as 'awt enter', it moves your present shell " +
			"instead, and 'awt enter -' goes back. A program passes --session, and is told which directory to " +
			"move to.",
		examples: []string{"git agent-wt enter fix-login", "git agent-wt enter --session 42 --json"},
	}
}

type enterCmd struct {
	Name string `arg:"" optional:"" predictor:"worktree" help:"Name the worktree. By default a name is generated."`
	AddFlags
	SessionFlags
	JSONFlag
}

func (c *enterCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	return c.enter(ctx, s, loc)
}

// enter moves the caller into a worktree of loc, which is the invocation's repository.
func (c *enterCmd) enter(ctx context.Context, s *invocation, loc *workspace.Location) (outcome, error) {
	caller, err := c.caller(ctx, s)
	if err != nil {
		return outcome{}, err
	}
	if caller.ID == "" {
		caller.ID = store.NewID()
		if !s.json {
			caller.Kind, caller.Process = session.Subshell, new(proc.Self())
		}
	}
	moved, err := session.Enter(ctx, loc, caller, c.options(c.Name))
	if err == nil && moved.Added != nil && moved.Added.Source != worktree.FromExisting && !s.json {
		s.notify(false, "created "+moved.Name+nearMiss(loc, moved.Name))
	}
	if err != nil || caller.Kind != session.Subshell {
		return c.deliver(s, moved, err)
	}
	s.reportSetup(moved.Added)
	s.notify(false, "a new shell in "+moved.Cwd+"; leave it to come back")
	app.StartDue(ctx, loc)
	shellErr := moved.OpenShell(ctx)
	ctx = context.WithoutCancel(ctx)
	if _, err := session.Exit(ctx, loc, caller, session.ExitOptions{}); !fault.Is(err, fault.NotFound) {
		shellErr = cmp.Or(shellErr, err)
	}
	left, err := loc.ByID(moved.Name, moved.Added.Worktree.ID)
	if left == nil || shellErr != nil {
		return outcome{}, cmp.Or(shellErr, err)
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return outcome{}, err
	}
	status, err := overview.StatusOf(ctx, w, loc.Check(left))
	return show(status, func() { s.printKept(status) }), err
}

// SessionFlags say whose session is meant.
type SessionFlags struct {
	Session string `placeholder:"ID" help:"Name the session of a calling program. The default is AGENT_WT_SESSION."`
	ShellFlags
}

func (f SessionFlags) caller(ctx context.Context, s *invocation) (session.Caller, error) {
	home := s.sessionHome(ctx)
	if f.Shell != "" && f.Session == "" {
		return session.Shell(s.loc, home, f.ShellPID)
	}
	return session.Caller{ID: cmp.Or(f.Session, os.Getenv(session.Variable)), Kind: session.Program, Home: home}, nil
}

// deliver moves an awt shell, and tells anyone else where to go.
func (f SessionFlags) deliver(s *invocation, moved *session.Move, err error) (outcome, error) {
	if moved != nil && f.Shell != "" {
		err = errors.Join(err, os.WriteFile(f.ShellScript, []byte(moved.Script(f.Shell)), 0o600))
	}
	return show(moved, func() {
		switch {
		case moved.Added != nil:
			s.reportSetup(moved.Added)
		case moved.TrashID != nil:
			s.notify(false, "removed "+moved.Name+"; undo with 'git agent-wt restore "+moved.Name+"'")
		case !moved.Removed:
			s.notify(false, "kept "+moved.Name+" at "+moved.Path)
		}
		if f.Shell != "" {
			return
		}
		s.out.Path(moved.Cwd)
		if moved.Kind != session.Program {
			s.notify(false, "only awt can move this shell; leave it, or go to that directory")
		}
	}), err
}

func (s *invocation) printKept(status *overview.Status) {
	holds := []string{"kept " + status.Name + " at " + status.Path}
	for _, reason := range status.Verdict.Reasons {
		holds = append(holds, reason.String())
	}
	if status.Verdict.Removable {
		holds = append(holds, "it holds no work; 'git agent-wt remove "+status.Name+"' removes it")
	}
	s.notify(false, strings.Join(holds, "\n"))
}

// nearMiss names the worktree that a new name may have been a slip for.
func nearMiss(loc *workspace.Location, name string) string {
	records, _, _ := loc.Store.Worktrees().All()
	for _, other := range records {
		if other.Name != name && levenshtein.ComputeDistance(name, other.Name) <= min(2, len(name)/3) {
			return "; did you mean " + other.Name + "?"
		}
	}
	return ""
}
