package branch

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Request says where a new worktree should start. Its fields are the flags of add.
type Request struct {
	Name, Base, Branch string
	PR                 int
	Fetch, Carry       bool
	// FetchDaily fetches the default branch if nobody has for a day.
	FetchDaily bool
	// FromHead starts from the caller's HEAD, and makes the caller's branch the target, as run does.
	FromHead bool
	// Line, when set, replaces the rules for base and target. It does not choose the branch.
	Line *store.Line
}

// Plan says where a new worktree starts, which branch it gets, and which target.
type Plan struct {
	store.Line
	// Start is the commit to check out.
	Start string
	// Create is whether the branch has to be made. Tracks is the remote that the new branch follows, if any.
	Create bool
	Tracks string
	// Replaces is the tip of a landed branch of ours that has to be deleted first.
	Replaces string
	// Head is what the caller has checked out.
	Head gitdir.Head
}

// Planner works out where a new worktree starts, and on which branch.
type Planner struct {
	*workspace.Workspace
	request        Request
	branch, remote string
	refs           Refs
	head           gitdir.Head
}

// NewPlanner loads the settings, and reads the refs meanwhile.
func NewPlanner(ctx context.Context, loc *workspace.Location, request Request) (p *Planner, err error) {
	p = &Planner{request: request}
	var reading errgroup.Group
	if loc.InGit() {
		reading.Go(func() error { return p.loadRefs(ctx, loc.Git()) })
	}
	w, err := loc.Load(ctx)
	if err := cmp.Or(err, reading.Wait()); err != nil {
		return nil, err
	}
	p.Workspace = w
	p.remote = DefaultRemote(w)
	return p, nil
}

// Plan chooses the base, the target and the branch. It fetches if asked to, but creates no branch.
func (p *Planner) Plan(ctx context.Context) (plan Plan, err error) {
	if p.head, err = p.HeadIn(ctx, p.Repo.GitDir); err != nil {
		return Plan{}, err
	}
	// A directory whose .git file points to a bare repository is not a checkout.
	if p.request.Carry && (p.Repo.Top == "" || p.Repo.GitDir == p.Repo.CommonDir && p.Main == "") {
		return Plan{}, fault.New(fault.Usage, "--carry needs a checkout to carry from").Try("run it inside one")
	}
	if p.branch, err = p.chooseBranch(ctx); err != nil {
		return Plan{}, err
	}
	fetched := p.request.Fetch
	if fetched {
		if err := p.fetch(ctx); err != nil {
			return Plan{}, err
		}
	} else if p.request.FetchDaily {
		fetched = p.fetchIfStale(ctx)
	}
	// NewPlanner read the refs before it had the settings, so it had to guess the branch.
	isGuessRight := p.branch == p.request.Branch || p.branch == usualBranch(p.request.Name)
	if fetched || !isGuessRight {
		if err := p.loadRefs(ctx, p.Git()); err != nil {
			return Plan{}, err
		}
	}
	line, err := p.base(ctx)
	if err != nil {
		return Plan{}, err
	}
	if p.request.Fetch {
		line = p.freshen(ctx, line)
	}
	line.Branch, line.OwnsBranch = p.branch, true
	line.Aim = cmp.Or(line.Aim, store.Meant)
	line.TargetID = cmp.Or(line.TargetID, TargetID(p.Location, line.Target))
	fresh := Plan{Line: line, Start: line.BaseCommit, Create: true, Head: p.head}
	if plan, err = p.onBranch(ctx, fresh); err != nil {
		return Plan{}, err
	}
	if p.request.Carry && plan.Start != p.head.Commit {
		const problem = "--carry starts from HEAD, but the branch %s is at another commit"
		return Plan{}, fault.New(fault.Usage, problem, plan.Branch).Try("choose another name")
	}
	if p.request.Fetch && !plan.Create {
		if upstream, _ := upstreamBeyond(ctx, p.Workspace, plan.Branch, plan.Start); upstream != "" {
			p.Note("the branch %s is behind %s; 'git pull' in the worktree brings it up to date", plan.Branch, upstream)
		}
	}
	if earlier := p.request.Line; earlier != nil && earlier.Branch == plan.Branch {
		plan.BranchID = earlier.BranchID
	} else if plan.Create && plan.Tracks == "" {
		plan.BranchID = store.NewID()
	}
	plan.PR, err = p.pullRequestOf(ctx, plan)
	return plan, err
}

func (p *Planner) loadRefs(ctx context.Context, g gitcmd.Git) (err error) {
	p.refs, err = LoadRefs(ctx, g, []string{p.request.Name, p.branch, p.request.Branch, usualBranch(p.request.Name)})
	return err
}

// chooseBranch returns the name of the worktree's branch. That is --branch if given, else the branch that a
// removed worktree of this name left behind, else the name from the branch setting.
func (p *Planner) chooseBranch(ctx context.Context) (string, error) {
	name := cmp.Or(p.request.Branch, p.Settings.BranchFor(p.request.Name))
	if name != usualBranch(p.request.Name) && !p.Git().ValidBranch(ctx, name) {
		return "", fault.New(fault.BadName, "%q is not a valid branch name", name).
			Try("see 'git help check-ref-format'")
	}
	kept, _ := p.Store.KeptBranches().Get(slug.Flatten(p.request.Name))
	if p.request.Branch != "" || kept == nil || kept.Branch == name {
		return name, nil
	}
	if tip, err := p.Git().ResolveCommit(ctx, "refs/heads/"+kept.Branch); err != nil || tip == "" {
		return name, err
	}
	return kept.Branch, nil
}

// usualBranch returns the branch that the default setting gives a worktree. It is a valid branch name for
// every valid worktree name, so git need not check it.
func usualBranch(name string) string {
	return strings.ReplaceAll(config.DefaultBranch, "{flat}", slug.Flatten(name))
}
