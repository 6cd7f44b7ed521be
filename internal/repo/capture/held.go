package capture

import (
	"context"
	"maps"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// The subjects of the commits in which sync --resolve holds uncommitted work. They are its only
// record, so that it stays true through a rebase, a rewind and a restore.
const (
	HeldStaged = "Staged changes, held by git agent-wt sync"
	HeldFiles  = "Uncommitted changes, held by git agent-wt sync"
)

// HoldsWork reports whether a commit with this subject is one of those.
func HoldsWork(subject string) bool { return subject == HeldStaged || subject == HeldFiles }

// HeldWork returns the subject of each such commit that HEAD has and the target's tips lack.
func (c Checkout) HeldWork(ctx context.Context, tips ...string) (map[string]string, error) {
	subjects, err := c.Subjects(ctx, c.Head.Commit, tips...)
	maps.DeleteFunc(subjects, func(_, subject string) bool { return !HoldsWork(subject) })
	return subjects, err
}

// CheckNoHeldWork keeps those commits from being merged or published.
func (c Checkout) CheckNoHeldWork(ctx context.Context, name string, tips ...string) error {
	held, err := c.HeldWork(ctx, tips...)
	if len(held) == 0 {
		return err
	}
	return c.HeldWorkRefusal(name, held)
}

// HeldWorkRefusal says how to get rid of the commits that HeldWork has found.
func (c Checkout) HeldWorkRefusal(name string, held map[string]string) *fault.Error {
	refusal := fault.New(fault.Refused, "%s has its uncommitted work in temporary commits", name)
	if held[c.Head.Commit] == "" {
		return refusal.Try("other commits are on top of them; reword or drop them with 'git rebase -i' in %s", c.WorkTree)
	}
	return refusal.Try("'git agent-wt sync %s' makes it uncommitted again", name)
}

// CheckTargetHoldsNoWork refuses while the target's tip is a temporary commit of a paused sync.
// A stacked worktree would otherwise take its parent's uncommitted work, or land on top of it.
func CheckTargetHoldsNoWork(ctx context.Context, g gitcmd.Git, target, tip string) error {
	if branch.IsUsualDefault(target) {
		return nil
	}
	subjects, err := g.Subjects(ctx, tip, tip+"^@")
	if !HoldsWork(subjects[tip]) {
		return err
	}
	return fault.New(fault.Refused, "%s has its worktree's uncommitted work in temporary commits", target).Try("finish the sync of that worktree first")
}
