package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// errTargetChanged means that the target moved, or that its checkout switched, while its commit was built.
var errTargetChanged = errors.New("the target changed")

// land builds the target's next commit and moves the target there, again if the target changes meanwhile.
func (m *merging) land(ctx context.Context, work source, commit string) error {
	own := pool.NewTemporary(m.Workspace, "merge")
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

func (m *merging) apply(ctx context.Context, work source, p plan, own pool.Temporary) (err error) {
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
	if err != nil || m.rehearsal != nil {
		return err
	}
	step := edit.Landing{Branch: p.into.Name, From: p.into.tip, To: built, Reason: "merge " + cmp.Or(work.Head.Branch, p.commit)}
	moved, err := m.moveTarget(ctx, p.into, step)
	if !moved {
		return err
	}
	m.done(p.method, built)
	m.result.Checked = checked
	if disk.Exists(own.WorkTree) && p.method == Squash {
		m.postCommit(ctx, work, p, own, built)
	}
	return err
}

// postCommit runs the hook. If the hook amends the commit, the target's checkout follows,
// unless the amended commit fails the check. Then the target goes back to the commit that passed.
func (m *merging) postCommit(ctx context.Context, work source, p plan, own pool.Temporary, built string) {
	_ = own.RunCommitHook(ctx, m.Output, "post-commit") // git ignores its status too
	interruptible := ctx
	ctx = context.WithoutCancel(ctx)
	tip, _ := m.Git().ResolveCommit(ctx, "refs/heads/"+p.into.Name)
	if tip == built || tip == "" {
		return
	}
	if differences, err := own.Staged(ctx, tip); err != nil || len(differences) > 0 { // the commit is someone else's
		return
	}
	checked, err := m.check(interruptible, work, p, tip)
	if err != nil {
		undoErr := m.ChangeShared(ctx, func(g gitcmd.Git) error {
			return g.MoveRef(ctx, "refs/heads/"+p.into.Name, tip, built, "merge: back to the checked commit")
		})
		if undoErr == nil {
			m.Warn("post-commit made %s, which did not pass the check, so %s stays at the commit that did", tip, p.into.Name)
			return
		}
		m.Warn("post-commit made %s, which did not pass the check, and %s could not go back: %v", tip, p.into.Name, undoErr)
	}
	m.done(p.method, tip)
	m.result.Checked = checked
	if !p.into.isCheckedOut {
		return
	}
	if err := m.followHook(ctx, p.into, built, tip); err != nil {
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
func (m *merging) moveTarget(ctx context.Context, into target, step edit.Landing) (moved bool, err error) {
	if !into.isCheckedOut {
		if err := m.checkUnchanged(ctx, into); err != nil {
			return false, err
		}
		err = m.ChangeShared(ctx, func(g gitcmd.Git) error {
			return g.MoveRef(ctx, "refs/heads/"+step.Branch, step.From, step.To, step.Reason+gitdir.LandedMark)
		})
		return err == nil, err
	}
	moved, err = m.landInCheckout(ctx, into, step)
	if moved {
		_ = into.git.RunHook(ctx, m.Output, "post-merge", "0") // git ignores its status too
		return true, cmp.Or(err, ctx.Err())
	}
	if refusal, isAsItWas := errors.AsType[*edit.NotMovedError](err); isAsItWas {
		return false, cmp.Or(m.checkUnchanged(ctx, into), m.checkNoLocalChanges(ctx, into, step.To), notMerged(refusal.Cause), errTargetChanged)
	}
	if fault.Is(err, fault.Refused) {
		return false, cmp.Or(m.checkUnchanged(ctx, into), err)
	}
	return false, err
}

func (m *merging) landInCheckout(ctx context.Context, into target, step edit.Landing) (moved bool, err error) {
	e, err := edit.BeginAt(ctx, m.Workspace, into.git, edit.Request{Command: edit.Merge})
	if err != nil {
		return false, fmt.Errorf("not merged: %w", err)
	}
	defer e.Close()
	if err := m.checkUnchanged(ctx, into); err != nil {
		return false, err
	}
	if moved, err = e.Land(ctx, m.temp, step); moved {
		m.edited = e
	}
	return moved, err
}

// followHook brings the target's checkout to the commit that a hook has put on its branch.
func (m *merging) followHook(ctx context.Context, into target, from, to string) error {
	e, err := edit.BeginAt(ctx, m.Workspace, into.git, edit.Request{Command: edit.Merge})
	if err != nil {
		return err
	}
	defer e.Close()
	m.edited = e
	return e.Follow(ctx, from, to)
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
	subject := check.Subject{Worktree: m.wt, Commit: built, Target: p.into.Name, TargetTip: p.into.tip}
	err := check.Commit(ctx, m.Workspace, subject, check.Options{Output: m.checkOutput()})
	if !work.hasUncommitted() && (err != nil || m.options.Keep) {
		_ = check.Remember(m.Workspace, m.wt, check.Sides{Head: p.commit, Target: p.into.tip}, err) // only list depends on it
	}
	if check.TargetFails(err) {
		m.result.TargetFails = m.result.Method == nil
		return false, err
	}
	if failure, failed := errors.AsType[*check.Failure](err); failed {
		isCurrent, _ := m.Git().Contains(ctx, p.into.tip, p.commit)
		next := remedy.FailedCheck(ctx, m.Workspace, m.wt, !isCurrent)
		return false, fault.From(err).Try("%s was not merged; %s. The output is in %s", m.wt.Name, next, failure.LogPath)
	}
	return true, err
}
