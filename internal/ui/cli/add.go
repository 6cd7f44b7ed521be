package cli

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func addSpec() spec {
	return spec{
		name: "add", group: worktrees, make: of[addCmd], summary: "Create or reuse a worktree, and print its path",
		detail: "A new worktree starts from the base setting. Without that setting it starts from the remote's " +
			"default branch as last fetched, or from HEAD if there is none. If you use a name again, and its " +
			"branch still exists and has not landed, the worktree continues that branch.",
		examples: []string{`p=$(git agent-wt add fix-login) && cd "$p"`, "git agent-wt add --pr 123", "git agent-wt add --carry experiment"},
	}
}

type addCmd struct {
	Name string `arg:"" optional:"" predictor:"worktree" help:"Name the worktree. By default a name is generated."`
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
	return show(added, func() {
		s.reportSetup(added)
		if err == nil {
			s.out.Path(added.Path)
		}
	}), err
}

// AddFlags say what a new worktree is made of.
type AddFlags struct {
	Base      string   `placeholder:"REF" predictor:"ref" help:"Start from this branch, tag or commit."`
	Branch    string   `placeholder:"B" predictor:"ref" help:"Check out this branch. A remote branch is tracked, and a missing one is created."`
	PR        *int     `name:"pr" placeholder:"N" help:"Start from a pull request. It gets no setup unless --setup is given."`
	Fetch     bool     `help:"Fetch from the remote first."`
	Sparse    []string `placeholder:"DIR" sep:"none" help:"Check out only this directory. You can repeat the flag."`
	Carry     bool     `help:"Start from HEAD, with a copy of your uncommitted changes."`
	Setup     *bool    `negatable:"" help:"Turn setup on or off. Setup copies files, adds submodules and runs hooks."`
	Ephemeral *bool    `negatable:"" help:"Say whether gc may remove the worktree once it is idle. By default its name decides."`
	New       bool     `help:"Fail if the worktree exists already."`
	OwnerPID  *int     `name:"owner-pid" placeholder:"PID" help:"Count the worktree as in use while this process lives."`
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

func (s *invocation) reportSetup(added *worktree.Added) {
	if added.Placed == nil {
		return
	}
	if phrase.Or(added.Prepared, "") == worktree.PreparedAhead {
		defer s.err.Labelled("setup", term.Dim, "prepared ahead of time")
	}
	copied := slices.Concat(added.Placed.Directories, added.Placed.Files)
	for _, done := range []struct {
		verb  string
		paths []string
	}{{"copied", copied}, {"linked", added.Placed.Symlinks}, {"checked out", added.Placed.Submodules}} {
		if len(done.paths) > 0 {
			s.err.Labelled("setup", term.Dim, done.verb+" "+phrase.Few(done.paths))
		}
	}
}
