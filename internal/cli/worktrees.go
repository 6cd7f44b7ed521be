package cli

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/phrase"
	"github.com/agent-wt/git-agent-wt/internal/pool"
	"github.com/agent-wt/git-agent-wt/internal/task"
	"github.com/agent-wt/git-agent-wt/internal/verdict"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func worktreeCommands() []spec {
	return []spec{{
		name: "add", group: worktrees, make: of[addCmd], summary: "Create a worktree, or resume it, and print its path",
		detail: "A new worktree starts from the base setting, else from the remote's default branch as last fetched, else from HEAD. " +
			"Using a name again continues its branch, if that survives and has not landed.",
		examples: []string{`p=$(git agent-wt add fix-login) && cd "$p"`, "git agent-wt add --pr 123", "git agent-wt add --carry experiment"},
	}, {
		name: "path", group: worktrees, make: of[pathCmd], isQuery: true, summary: "Print a worktree's path",
		examples: []string{`p=$(git agent-wt path fix-login) && cd "$p"`},
	}, {
		name: "list", group: worktrees, make: of[listCmd], isQuery: true, summary: "Show who holds what, and who will collide",
		detail:   "It does not look inside ignored directories. status and every removal do.",
		examples: []string{"git agent-wt list", "git agent-wt list --all --size"},
	}, {
		name: "status", group: worktrees, make: of[statusCmd], isQuery: true, summary: "Show everything that one worktree holds",
		examples: []string{"git agent-wt status fix-login"},
	}, {
		name: "remove", group: worktrees, make: of[removeCmd], summary: "Move worktrees to the trash, unless they hold work",
		detail:   "Every removal can be undone with restore, a forced one too.",
		examples: []string{"git agent-wt remove fix-login", "git agent-wt remove --keep-branch api-v2"},
	}, {
		name: "restore", group: worktrees, make: of[restoreCmd], summary: "Undo a removal",
		detail:   "Files, index, HEAD, branch, reflogs and a paused operation all come back.",
		examples: []string{"git agent-wt restore fix-login", "git agent-wt restore fix-login --as first-try"},
	}, {
		name: "adopt", group: worktrees, make: of[adoptCmd], summary: "Take over worktrees that other tools made",
		detail:   "They stay where they are, and their branches are never deleted.",
		examples: []string{"git agent-wt adopt .claude/worktrees/*"},
	}, {
		name: "warm", group: worktrees, make: of[warmCmd], summary: "Keep spare checkouts ready, so that add is instant",
		detail:   "It waits until they are ready. From then on the background refills them, and keeps them near the base.",
		examples: []string{"git agent-wt warm 4", "git agent-wt warm 0"},
	}}
}

// AddFlags say what a new worktree is made of.
type AddFlags struct {
	Base      string   `placeholder:"REF" predictor:"ref" help:"Start from this branch, tag or commit."`
	Branch    string   `placeholder:"B" predictor:"ref" help:"Use this branch: an existing one as it stands, a remote one tracked, any other created."`
	PR        *int     `name:"pr" placeholder:"N" help:"Start from a pull request. It gets no setup unless --setup is given."`
	Fetch     bool     `help:"Fetch first."`
	Sparse    []string `placeholder:"DIR" sep:"none" help:"Check out only this directory. May be repeated."`
	Carry     bool     `help:"Start from HEAD, with a copy of your uncommitted changes."`
	Setup     *bool    `negatable:"" help:"Copy files, add submodules and run hooks, or do not."`
	Ephemeral *bool    `negatable:"" help:"Let gc take it when it is idle, or do not. By default its name decides."`
	New       bool     `help:"Fail if it exists."`
	OwnerPID  *int     `name:"owner-pid" placeholder:"PID" help:"Count it as in use while that process lives."`
}

func (f AddFlags) options(name string) worktree.AddOptions {
	// Zero means "not given" below, so a zero that was given becomes a number that is refused.
	given := func(number *int) int {
		if number != nil && *number == 0 {
			return -1
		}
		return phrase.Or(number, 0)
	}
	return worktree.AddOptions{
		Name: name, Base: f.Base, Branch: f.Branch, PR: given(f.PR), Fetch: f.Fetch, Sparse: f.Sparse, Carry: f.Carry,
		Setup: f.Setup, Ephemeral: f.Ephemeral, New: f.New, OwnerPID: given(f.OwnerPID),
	}
}

type addCmd struct {
	Name string `arg:"" optional:"" predictor:"worktree" help:"Its name. Left out, one is generated."`
	AddFlags
	JSONFlag
}

func (c *addCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	options := c.options(c.Name)
	options.PathOnly = !s.json
	added, err := worktree.Add(ctx, loc, options)
	task.StartPostStart(ctx, loc, added)
	return show(added, func() {
		if s.reportSetup(added); err == nil {
			s.out.path(added.Path)
		}
	}), err
}

func (s *invocation) reportSetup(added *worktree.Added) {
	if added.Placed == nil {
		return
	}
	copied := slices.Concat(added.Placed.Directories, added.Placed.Files)
	for _, done := range []struct {
		verb  string
		paths []string
	}{{"copied", copied}, {"linked", added.Placed.Symlinks}, {"checked out", added.Placed.Submodules}} {
		if len(done.paths) > 0 {
			s.err.labelled("setup", dim, done.verb+" "+phrase.Few(done.paths))
		}
	}
}

// NameArg is an existing worktree.
type NameArg struct {
	Name string `arg:"" optional:"" predictor:"worktree" help:"Its name or path. Left out, the one that you stand in."`
}

type pathCmd struct {
	NameArg
	JSONFlag
}

func (c *pathCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	wt, err := loc.Find(ctx, c.Name)
	if err == nil {
		err = wt.Usable()
	}
	if err != nil {
		return outcome{}, err
	}
	if !s.json { // with reftable, describing it would start git
		return outcome{text: func() { s.out.path(wt.Path) }}, nil
	}
	return show(new(worktree.QuickInfo(ctx, loc, wt)), nil), nil
}

type removeCmd struct {
	Names          []string `arg:"" optional:"" name:"name" predictor:"worktree" help:"Names or paths. Left out, the one that you stand in."`
	KeepBranch     bool     `help:"Leave the branch, and with it any unpushed commits."`
	DiscardChanges bool     `help:"Remove it despite uncommitted files and unpushed commits."`
	Stop           bool     `help:"End the task and the processes inside, then judge again."`
	Force          bool     `help:"Remove it whatever the verdict."`
	DryRun         bool     `help:"Only say what would happen."`
	JSONFlag
}

func (c *removeCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	if len(c.Names) == 0 {
		c.Names = []string{""}
	}
	worktrees := make([]workspace.Worktree, len(c.Names))
	for i, name := range c.Names {
		if worktrees[i], err = w.Find(ctx, name); err != nil {
			return outcome{}, err
		}
	}
	allow := verdict.Allow{KeepBranch: c.KeepBranch, DiscardChanges: c.DiscardChanges, Force: c.Force}
	result, err := worktree.Remove(ctx, w, worktrees, worktree.RemoveOptions{Policy: verdict.Policy{Allow: allow}, Stop: c.Stop, DryRun: c.DryRun})
	return show(result, func() {
		for _, removed := range result.Removed {
			s.printRemoved(removed, result.DryRun)
		}
	}), err
}

func (s *invocation) printRemoved(removed worktree.Removed, dryRun bool) {
	text := "removed " + removed.Name
	if removed.KeptBranch != nil {
		text += ", and kept its branch " + *removed.KeptBranch
	}
	switch {
	case dryRun:
		s.out.line("would remove %s", removed.Name)
	case removed.TrashID == nil:
		s.out.line("%s", text)
	default:
		s.out.line("%s; undo with 'git agent-wt restore %s'", text, removed.Name)
	}
}

type restoreCmd struct {
	Name string `arg:"" predictor:"trash" help:"A name, for its newest removal, or a trash id."`
	As   string `placeholder:"NEW" help:"Restore it under this name."`
	JSONFlag
}

func (c *restoreCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	added, err := worktree.Restore(ctx, w, c.Name, c.As, nil)
	return show(added, func() { s.out.path(added.Path) }), err
}

type adoptCmd struct {
	Paths []string `arg:"" name:"path" predictor:"dir" help:"The directories of linked worktrees."`
	JSONFlag
}

func (c *adoptCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	adopted, err := worktree.Adopt(ctx, w, c.Paths)
	return show(adopted, func() {
		for _, info := range adopted.Worktrees {
			s.out.line("adopted %s as %s", info.Path, info.Name)
		}
	}), err
}

type warmCmd struct {
	N int `arg:"" optional:"" default:"2" help:"How many. The default is 2, and 0 drops them."`
	JSONFlag
}

func (c *warmCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	warmed, err := pool.Warm(ctx, w, c.N)
	return show(warmed, func() { s.out.line("%s ready", phrase.Count(warmed.Spares, "spare")) }), err
}
