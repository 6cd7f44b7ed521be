package branch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/slug"
)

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
		p.noteNamesake(fresh.Branch)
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
	kept, _ := p.Store.KeptBranches().Get(slug.Flatten(p.request.Name))
	if kept != nil && kept.Branch == fresh.Branch && local != "" {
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
	return p.continueOrRestart(ctx, surviving, fresh)
}

// remoteWith returns the remote from which to take a branch. That is the only remote that has it, as in git
// switch, or else the default remote.
func (p *Planner) remoteWith(name string) string {
	lacksBranch := func(remote string) bool { return p.refs.Tracking(remote, name) == "" }
	remotes := slices.DeleteFunc(p.GitConfig.Subsections("remote", "url"), lacksBranch)
	if len(remotes) == 1 {
		return remotes[0]
	}
	return p.remote
}

// checkNewBranch refuses a name that git cannot store, or that would shadow a remote's branch.
func (p *Planner) checkNewBranch(ctx context.Context, name string) error {
	if remote, rest := splitRemote(p.GitConfig, name); remote != "" && p.request.Branch != "" {
		if tip, _ := p.Git().ResolveCommit(ctx, "refs/remotes/"+name); tip != "" {
			return fault.New(fault.Usage, "%s is a branch of the remote %s", name, remote).
				Try("to track it, use --branch %s", rest)
		}
	}
	other := p.refs.clash(name)
	var err error
	if strings.Contains(name, "/") { // the branches above it have not been read
		other, err = Clash(ctx, p.Workspace, name)
	}
	if other != "" {
		return fault.New(fault.BadName, "git cannot have a branch %s while the branch %s exists", name, other).
			Try("name another with --branch")
	}
	return err
}

// noteNamesake points out a branch that has the worktree's name, since the user may have meant to work on it.
func (p *Planner) noteNamesake(branch string) {
	name := p.request.Name
	exists := p.refs.Local(name) != "" || p.refs.Tracking(p.remote, name) != ""
	if exists && p.request.Branch == "" && name != branch {
		p.Note("the branch %s exists, and this worktree is not on it; to work on it, use --branch %s", name, name)
	}
}

// continueOrRestart continues an existing branch whose work has not landed. Otherwise it starts from the base,
// under the same name if that loses no commit.
func (p *Planner) continueOrRestart(ctx context.Context, surviving, fresh Plan) (Plan, error) {
	local := p.refs.Local(fresh.Branch)
	landed, held, err := p.landed(ctx, surviving, fresh)
	switch {
	case err != nil:
		return Plan{}, err
	case !landed:
		p.Note("continuing the branch %s, whose work has not landed; for a fresh start, choose another name",
			surviving.Branch)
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
