package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// errTargetChanged means that the target moved, or that its checkout switched, while its commit was built.
var errTargetChanged = errors.New("the target changed")

// land builds the target's next commit and moves the target there, again if the target changes meanwhile.
func (m *merging) land(ctx context.Context, work source, commit string) error {
	own := worktree.NewTemporary(m.Workspace, "merge")
	defer func() {
		if err := own.Remove(); err != nil {
			m.Warn("%v", err)
		}
	}()
	const tries = 5
	for range tries {
		into, err := m.findTarget(ctx, work)
		if err != nil {
			return err
		}
		if m.planned.commit != commit || m.planned.into.tip != into.tip {
			m.planned, err = m.dryMerge(ctx, work, into, commit)
			if err != nil || m.planned.method == UpToDate {
				return err
			}
		}
		m.planned.into = into
		if err := m.apply(ctx, work, m.planned, own); !errors.Is(err, errTargetChanged) {
			return err
		}
	}
	return fault.New(fault.Busy, "not merged: %s changed %d times meanwhile", m.result.Target, tries).Try("merge again")
}

func (m *merging) apply(ctx context.Context, work source, p plan, own worktree.Temporary) (err error) {
	if p.into.Local == "" {
		if err := m.ChangeShared(ctx, func(g gitcmd.Git) error { return g.TrackBranch(ctx, p.into.Name, p.into.Upstream) }); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, m.dropUnusedBranch(context.WithoutCancel(ctx), p.into)) }()
	}
	built, err := m.build(ctx, work, p, own)
	if err != nil {
		return err
	}

	checked, err := m.check(ctx, work, p, built)
	if err != nil {
		return err
	}
	step := fastForward{Branch: p.into.Name, From: p.into.tip, To: built, Reason: "merge " + cmp.Or(work.Head.Branch, p.commit)}
	moved, err := m.moveTarget(ctx, p.into, step)
	if !moved {
		return err
	}
	m.done(p.method, built)
	m.result.Checked = checked
	if disk.Exists(own.WorkTree) && p.method == Squash {
		m.postCommit(ctx, p, own, built)
	}
	return err
}

// postCommit runs the hook. If the hook amends the commit, the target's checkout follows.
func (m *merging) postCommit(ctx context.Context, p plan, own worktree.Temporary, built string) {
	_ = own.RunCommitHook(ctx, m.Output, "post-commit") // git ignores its status too
	ctx = context.WithoutCancel(ctx)
	tip, _ := m.Git().ResolveCommit(ctx, "refs/heads/"+p.into.Name)
	if tip == built || tip == "" {
		return
	}
	if differences, err := own.Staged(ctx, tip); err != nil || len(differences) > 0 { // the commit is someone else's
		return
	}
	m.done(p.method, tip)
	m.result.Checked = false
	if !p.into.isCheckedOut {
		return
	}
	if err := p.into.git.Shielded().WithoutHooks().Advance(ctx, built, tip); err != nil {
		m.Warn("post-commit changed %s, and the files in %s could not follow: %v", p.into.Name, p.into.git.WorkTree, err)
	}
}

// dropUnusedBranch deletes the local branch that was made for a merge that then failed.
func (m *merging) dropUnusedBranch(ctx context.Context, into target) error {
	return m.ChangeShared(ctx, func(g gitcmd.Git) error {
		if tip, err := g.ResolveCommit(ctx, "refs/heads/"+into.Name); tip != into.tip {
			return err
		}
		return g.DeleteBranch(ctx, into.Name)
	})
}

// moveTarget reports whether the target has the new commit. If not, its checkout is as it was.
func (m *merging) moveTarget(ctx context.Context, into target, step fastForward) (moved bool, err error) {
	if into.isCheckedOut {
		if err := gitdir.AwaitIndex(into.git.GitDir, into.git.WorkTree); err != nil {
			return false, fmt.Errorf("not merged: %w", err)
		}
	}
	if err := m.checkUnchanged(ctx, into); err != nil {
		return false, err
	}
	if !into.isCheckedOut {
		err = m.ChangeShared(ctx, func(g gitcmd.Git) error { return step.moveRef(ctx, g) })
		return err == nil, err
	}
	m.takeCheckpoint(ctx, into)
	// Hooks and signing have taken time since the dry merge, and git would write over an ignored file.
	if err := m.checkNoLocalChanges(ctx, into, step.To); err != nil {
		return false, cmp.Or(m.checkUnchanged(ctx, into), err)
	}
	log, err := m.Git().Reflog(ctx, "refs/heads/"+into.Name)
	if err != nil {
		return false, err
	}
	step.ReflogLength = len(log)
	step.Top, step.GitDir = into.git.WorkTree, into.git.GitDir
	if err := unfinished(m.Store).Put(unfinishedKey, &step); err != nil {
		return false, err
	}
	uncancelled := context.WithoutCancel(ctx)
	gitErr := step.run(uncancelled, m.Location)
	moved, err = step.finish(uncancelled, m.Location)
	if moved {
		_ = gitcmd.Checkout(step.Top, step.GitDir).RunHook(ctx, m.Output, "post-merge", "0") // git ignores its status too
	}
	if moved || err != nil {
		return moved, cmp.Or(err, ctx.Err())
	}
	return false, cmp.Or(m.checkUnchanged(ctx, into), m.checkNoLocalChanges(ctx, into, step.To), notMerged(gitErr), errTargetChanged)
}

func (m *merging) checkUnchanged(ctx context.Context, into target) error {
	tip, tipErr := m.Git().ResolveCommit(ctx, "refs/heads/"+into.Name)
	_, gitDir, err := branch.CheckoutOf(ctx, m.Workspace, into.Name)
	if err := cmp.Or(tipErr, err); err != nil {
		return err
	}
	if tip != into.tip || (gitDir != "") != into.isCheckedOut || gitDir != "" && gitDir != into.git.GitDir {
		return errTargetChanged
	}
	return nil
}

// takeCheckpoint serves a target that one of our worktrees has checked out.
func (m *merging) takeCheckpoint(ctx context.Context, into target) {
	if into.git.GitDir == m.Repo.CommonDir {
		return
	}
	if wt, err := m.Find(ctx, into.git.WorkTree); err == nil {
		if err := checkpoint.Auto(ctx, m.Workspace, wt, checkpoint.Options{Reason: checkpoint.BeforeMerge}); err != nil {
			m.Warn("%v", err)
		}
	}
}

// check runs hooks.check on the very commit that is about to land, and reports whether there is such a hook.
func (m *merging) check(ctx context.Context, work source, p plan, built string) (bool, error) {
	if len(m.Settings.Hooks.Check) == 0 && len(m.Settings.Hooks.PreMerge) > 0 {
		if isCurrent, _ := m.Git().Contains(ctx, p.into.tip, p.commit); !isCurrent {
			m.Note("%s has moved, so pre-merge has not seen what lands; hooks.check would run on that very commit", p.into.Name)
		}
	}
	if len(m.Settings.Hooks.Check) == 0 || m.options.NoCheck {
		return false, nil
	}
	if err := branch.CheckTrusted(ctx, m.Workspace, m.wt, built); err != nil {
		return false, err
	}
	err := check.Commit(ctx, m.Workspace, m.wt, built, m.Output)
	if !work.hasUncommitted() && (err != nil || m.options.Keep) {
		_ = check.Remember(m.Workspace, m.wt, check.Sides{Head: p.commit, Target: p.into.tip}, err) // only list depends on it
	}
	if fault.Is(err, fault.HookFailed) {
		return false, fault.From(err).Try("%s was not merged; 'git agent-wt sync %[1]s' brings %s into it, so that it can be fixed there", m.wt.Name, p.into.Name)
	}
	return true, err
}
