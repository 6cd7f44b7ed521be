package branch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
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
	if fetched || p.branch != p.request.Branch && p.branch != usualBranch(p.request.Name) {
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
	if plan, err = p.onBranch(ctx, Plan{Line: line, Start: line.BaseCommit, Create: true, Head: p.head}); err != nil {
		return Plan{}, err
	}
	if p.request.Carry && plan.Start != p.head.Commit {
		return Plan{}, fault.New(fault.Usage, "--carry starts from HEAD, but the branch %s is at another commit", plan.Branch).
			Try("choose another name")
	}
	if p.request.Fetch && !plan.Create {
		if upstream, _ := p.upstreamBeyond(ctx, plan.Branch, plan.Start); upstream != "" {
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
		return "", fault.New(fault.BadName, "%q is not a valid branch name", name).Try("see 'git help check-ref-format'")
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

// remoteWith returns the remote from which to take a branch. That is the only remote that has it, as in git
// switch, or else the default remote.
func (p *Planner) remoteWith(name string) string {
	others := slices.DeleteFunc(p.GitConfig.Subsections("remote", "url"), func(remote string) bool { return p.refs.Tracking(remote, name) == "" })
	if len(others) == 1 {
		return others[0]
	}
	return p.remote
}

// checkNewBranch refuses a name that git cannot store, or that would shadow a remote's branch.
func (p *Planner) checkNewBranch(ctx context.Context, name string) error {
	if remote, rest := splitRemote(p.GitConfig, name); remote != "" && p.request.Branch != "" {
		if tip, _ := p.Git().ResolveCommit(ctx, "refs/remotes/"+name); tip != "" {
			return fault.New(fault.Usage, "%s is a branch of the remote %s", name, remote).Try("to track it, use --branch %s", rest)
		}
	}
	refs := p.refs
	var err error
	if first, _, nested := strings.Cut(name, "/"); nested {
		refs, err = p.Git().Refs(ctx, "refs/heads/"+first)
	}
	if other := refs.clash(name); other != "" {
		return fault.New(fault.BadName, "git cannot have a branch %s while the branch %s exists", name, other).Try("name another with --branch")
	}
	return err
}

// onBranch adapts the plan to a branch that already exists here or on the remote.
func (p *Planner) onBranch(ctx context.Context, fresh Plan) (Plan, error) {
	tracked := p.remoteWith(fresh.Branch)
	local := p.refs.Local(fresh.Branch)
	remote := p.refs.Tracking(tracked, fresh.Branch)
	surviving := fresh
	switch {
	case local != "":
		surviving.Start = local
		surviving.Create = false
		surviving.OwnsBranch = false
	case remote != "":
		surviving.Start, surviving.Tracks = remote, tracked
	default:
		if p.request.Branch == "" && p.request.Name != fresh.Branch && p.refs.Local(p.request.Name)+p.refs.Tracking(p.remote, p.request.Name) != "" {
			p.Note("the branch %s exists, and this worktree is not on it; to work on it, use --branch %s", p.request.Name, p.request.Name)
		}
		return fresh, p.checkNewBranch(ctx, fresh.Branch)
	}
	shared, err := p.Git().MergeBase(ctx, surviving.Start, fresh.BaseCommit)
	if err != nil {
		return Plan{}, err
	}
	surviving.BaseCommit = shared
	if p.request.Branch != "" && p.request.Base == "" && p.request.Line == nil && fresh.Branch != fresh.Target {
		surviving.Aim = store.Assumed
	}
	if kept, _ := p.Store.KeptBranches().Get(slug.Flatten(p.request.Name)); kept != nil && kept.Branch == fresh.Branch && local != "" {
		if behind, _ := p.Git().MergeBase(ctx, kept.Tip, local); behind == kept.Tip {
			surviving.Line = kept.Line
		}
		surviving.PR = cmp.Or(kept.PR, fresh.PR)
		surviving.PRRemote = cmp.Or(kept.PRRemote, fresh.PRRemote)
	}
	if p.request.Branch != "" {
		return surviving, nil
	}
	if surviving.Start == fresh.Start {
		surviving.BaseRef = fresh.BaseRef
		surviving.BaseCommit = fresh.BaseCommit
		surviving.Target, surviving.TargetID, surviving.Aim = fresh.Target, fresh.TargetID, fresh.Aim
		surviving.SyncedTo = ""
		surviving.PR, surviving.PRRemote = fresh.PR, fresh.PRRemote
		return surviving, nil
	}
	landed, held, err := p.landed(ctx, surviving, fresh)
	switch {
	case err != nil:
		return Plan{}, err
	case !landed:
		p.Note("continuing the branch %s, whose work has not landed; for a fresh start, choose another name", surviving.Branch)
		return surviving, nil
	case local != "" && surviving.OwnsBranch && held:
		fresh.Replaces = local
		return fresh, nil
	case local == "" && held:
		return fresh, nil
	}
	// A branch is never reset, and a squashed one on the remote would reject our push.
	fresh.Branch, err = FreeName(ctx, p.Workspace, fresh.Branch)
	p.Note("the branch %s has landed and stays as it is; starting afresh on %s", surviving.Branch, fresh.Branch)
	return fresh, err
}

// landed reports whether an existing branch's work is already in the target. held is true if its own commits are there.
func (p *Planner) landed(ctx context.Context, surviving, fresh Plan) (landed, held bool, err error) {
	refs, err := LoadRefs(ctx, p.Git(), []string{surviving.Target})
	if err != nil {
		return false, false, err
	}
	targets := refs.LandingTips(p.remote, surviving.Line)
	if fresh.PR == 0 {
		targets = append(targets, fresh.BaseCommit)
	}
	return InTargets(ctx, p.Repo, p.GitConfig, surviving.Start, lists.Distinct(targets...))
}
