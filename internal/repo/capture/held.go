package capture

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// These texts mark the commits in which sync --resolve holds uncommitted work. Such a commit has the text as both its
// subject and its author, since a hook may change the subject, and a plain git commit at a conflict changes the author.
// The mark survives a rebase, a rewind and a restore.
const (
	HeldStaged = "Staged changes, held by git agent-wt sync"
	HeldFiles  = "Uncommitted changes, held by git agent-wt sync"
)

// AsideDir is the directory at the top of a worktree in which its untracked files wait while a sync is paused.
const AsideDir = ".agent-wt-held"

// IsAside reports whether a path lies in that directory.
func IsAside(file string) bool { return strings.HasPrefix(file, AsideDir+"/") }

// HoldsWork reports whether a commit with this subject holds uncommitted work.
func HoldsWork(subject string) bool { return heldKind(gitcmd.Byline{Subject: subject}) != "" }

func heldKind(commit gitcmd.Byline) string {
	for _, kind := range []string{HeldStaged, HeldFiles} {
		if commit.Author == kind || strings.Contains(commit.Subject, kind) {
			return kind
		}
	}
	return ""
}

// CommitHeldWork puts the uncommitted work into temporary commits on from.Head, and returns the last. It moves no ref.
func CommitHeldWork(ctx context.Context, g gitcmd.Git, from Commits) (head string, err error) {
	head = from.Head
	steps := []struct{ before, after, kind string }{
		{from.Head, from.Staged, HeldStaged},
		{from.Staged, from.Files, HeldFiles},
	}
	for _, step := range steps {
		if step.before == step.after {
			continue
		}
		commit := gitcmd.NewCommit{Tree: step.after + "^{tree}", Message: step.kind, Parents: []string{head}}
		if head, err = g.AsAuthor(step.kind).CommitTree(ctx, commit); err != nil {
			return "", err
		}
	}
	return head, nil
}

// HeldWork returns HeldStaged or HeldFiles for each such commit that HEAD has and the target's tips lack.
func (c Checkout) HeldWork(ctx context.Context, tips ...string) (map[string]string, error) {
	return heldBeyond(ctx, c.Git, c.Head.Commit, tips...)
}

func heldBeyond(ctx context.Context, g gitcmd.Git, tip string, others ...string) (map[string]string, error) {
	commits, err := g.Bylines(ctx, tip, others...)
	held := map[string]string{}
	for _, commit := range commits {
		if kind := heldKind(commit); kind != "" {
			held[commit.Commit] = kind
		}
	}
	return held, err
}

// CheckNoHeldWork keeps the temporary commits from being merged or published.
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
		const hint = "other commits are on top of them; move them to the end with 'git rebase -i' in %s, and sync again"
		return refusal.Try(hint, c.WorkTree)
	}
	return refusal.Try("'git agent-wt sync %s' makes it uncommitted again", name)
}

// CheckTargetHoldsNoWork refuses while the target's tip is a temporary commit of a paused sync.
// A stacked worktree would otherwise take its parent's uncommitted work, or land on top of it.
func CheckTargetHoldsNoWork(ctx context.Context, g gitcmd.Git, target, tip string) error {
	if branch.IsUsualDefault(target) {
		return nil
	}
	held, err := heldBeyond(ctx, g, tip, tip+"^@")
	if len(held) == 0 {
		return err
	}
	return fault.New(fault.Refused, "%s has its worktree's uncommitted work in temporary commits", target).
		Try("finish the sync of that worktree first")
}
