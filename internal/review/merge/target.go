package merge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

// target is the branch that a merge goes into.
type target struct {
	branch.Target
	// tip is its local commit, or the remote's if there is no local branch yet.
	tip string
	// git runs in its checkout, or else in the source, for the config and attributes of a checkout.
	git          gitcmd.Git
	isCheckedOut bool
}

func (m *merging) findTarget(ctx context.Context, work source) (target, error) {
	refs, err := branch.LoadRefs(ctx, m.Git(), []string{m.options.Into, m.wt.Target})
	if err != nil {
		return target{}, err
	}
	remote := branch.DefaultRemote(m.Workspace)
	into := target{Target: refs.TargetOf(remote, m.wt.Line), git: m.wt.Git()}
	if m.options.Into != "" {
		into.Target = refs.Named(remote, store.Line{BaseRef: m.wt.BaseRef}, m.options.Into)
	}
	switch name := into.Name; {
	case name == "":
		return into, fault.New(fault.Usage, "%s has no target", m.wt.Name).Try("name a branch with --into")
	case name == work.Head.Branch:
		return into, fault.New(fault.Usage, "%s has %s itself checked out", m.wt.Name, name).Try("name another branch with --into")
	case len(into.Tips()) == 0 || name == "HEAD":
		return into, fault.New(fault.Usage, "there is no branch %q to merge into", name).Try("name a local branch with --into; see 'git branch'")
	case m.options.Into == "" && m.wt.Target != "" && name != m.wt.Target:
		m.Note("the branch %s is gone, so the target is %s", m.wt.Target, name)
	}
	into.tip = cmp.Or(m.queue.assumed[into.Name], into.Tips()[0])
	top, gitDir, err := branch.CheckoutOf(ctx, m.Workspace, into.Name)
	if err != nil || gitDir == "" {
		return into, err
	}
	if found, _ := gitdir.Of(top); found != gitDir && top != m.Main {
		return into, fault.New(fault.Damaged, "%s is checked out at %s, which cannot be reached", into.Name, top).
			Try("bring that worktree back, or drop it with 'git worktree remove'")
	}
	into.git = gitcmd.Checkout(top, gitDir)
	into.isCheckedOut = true
	return into, nil
}

// checkNoLocalChanges fails if the target's checkout is busy, or has work of its own where it would get a tree's files.
func (m *merging) checkNoLocalChanges(ctx context.Context, into target, tree string) error {
	if !into.isCheckedOut {
		return nil
	}
	if err := edit.CheckNobodyAt(ctx, m.Location, into.git); err != nil {
		return fmt.Errorf("not merged: %w", err)
	}
	c := capture.Checkout{Git: m.temp.Query(into.git), Head: gitdir.Head{Branch: into.Name, Commit: into.tip}}
	return edit.CheckLanding(ctx, c, tree)
}

// removeVersion1Checkout removes the worktree that a killed merge of the first release left on the target.
func removeVersion1Checkout(ctx context.Context, loc *workspace.Location) error {
	top := disk.Canonical(loc.Store.Path("merging"))
	if !gitdir.IsWorktreeOf(loc.Repo.CommonDir, top) {
		return nil
	}
	return loc.ChangeShared(ctx, func(g gitcmd.Git) error { return g.RemoveWorktree(ctx, top) })
}
