package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// plan is a worktree before and after. In To, the index and the files are commits that only stand for their trees.
type plan struct {
	From, To capture.Commits
	outcome  Outcome
}

// plan changes no ref and no file. After a conflict, it has as much as could be worked out.
func (s *syncing) plan(ctx context.Context, from capture.Commits) (p plan, err error) {
	p.From = from
	hasLanded, isBehind, err := branch.InTargets(ctx, s.Repo, s.GitConfig, from.Head, []string{s.tip})
	if err != nil {
		return p, err
	}
	if !isBehind {
		if s.ownBase, err = branch.LandedBase(ctx, s.Workspace, s.wt, from.Head, s.tip, s.ownBase); err != nil {
			return p, err
		}
	}
	var owesRemote bool
	if !isBehind && (hasLanded || s.ownBase != "") {
		if owesRemote, err = branch.OwesRemote(ctx, s.Workspace, s.wt, from.Head, s.tip, s.remoteTips); err != nil {
			return p, err
		}
	}
	switch {
	case isBehind:
		p.outcome, p.To.Head = FastForward, s.tip
	case s.options.Merge || !s.isTrusted || s.isPushed(ctx): // a stranger's commits are known by their ids
		p.outcome = Merged
		p.To.Head, err = s.merge(ctx, from.Head)
	case owesRemote:
		p.outcome, p.To.Head, err = s.mergeInstead(ctx, from.Head, "drop changes that the remote's "+s.result.Target+" still needs")
	case hasLanded: // by a squash, so its commits would conflict with their own copy
		p.outcome, p.To.Head = Rebased, s.tip
	default:
		p.outcome, p.To.Head, err = s.rebase(ctx, from.Head)
	}
	if err != nil {
		return p, err
	}
	if p.To.Staged, err = s.carry(ctx, from.Head, from.Staged, p.To.Head); err != nil {
		return p, err
	}
	p.To.Files, err = s.carry(ctx, from.Staged, from.Files, p.To.Staged)
	return p, err
}

// isPushed is true also for a branch that came from a remote or a pull request, whose commits others have too.
func (s *syncing) isPushed(ctx context.Context) bool {
	if s.wt.PR != 0 || s.wt.Published.Commit != "" {
		return true
	}
	// The agent may have switched to another branch.
	return slices.ContainsFunc(lists.Distinct(s.wt.Branch, s.work.Head.Branch), func(name string) bool {
		record := *s.wt.Record
		record.Branch = name
		tip, _ := s.Git().ResolveCommit(ctx, branch.PushedRef(s.Workspace, &record))
		return tip != "" && name != s.result.Target
	})
}

// rebase merges instead where a rebase would copy commits of the remote, or could lose something, such as an edit
// that was made in a merge commit.
func (s *syncing) rebase(ctx context.Context, head string) (Outcome, string, error) {
	if s.ownBase != "" {
		inHead, err := s.Git().Contains(ctx, s.ownBase, head)
		if err != nil {
			return Rebased, "", err
		}
		if !inHead {
			return s.mergeInstead(ctx, head, "replay work that has landed")
		}
	}
	upstream := cmp.Or(s.ownBase, s.tip)
	replayed, replayedErr := s.Git().AuthoredBeyond(ctx, []string{head}, upstream)
	own, ownErr := s.Git().CommitsBeyond(ctx, head, append([]string{upstream}, s.remoteTips...)...)
	if err := errors.Join(replayedErr, ownErr); err != nil {
		return Rebased, "", err
	}
	if len(own) < len(replayed) {
		return s.mergeInstead(ctx, head, "copy commits that the remote's "+s.result.Target+" has")
	}
	merged := s.temp.MergeFrom(ctx, s.work.Git, s.ownBase, gitcmd.MergePair{Ours: head, Theirs: s.tip})
	if merged.Err != nil {
		return Rebased, "", merged.Err
	}
	commit, err := pool.Rebase(ctx, s.Workspace, "sync", head, upstream, s.tip)
	_, hasStopped := errors.AsType[*pool.ConflictError](err)
	if (hasStopped || !merged.Clean) && slices.ContainsFunc(replayed, gitcmd.Authored.IsMerge) {
		return s.mergeInstead(ctx, head, "leave out its merge commits")
	}
	if err != nil {
		return Rebased, "", err
	}
	if tree, err := s.Git().ResolveObject(ctx, commit+"^{tree}"); err != nil || !merged.Clean || tree == merged.Tree {
		return Rebased, commit, err
	}
	return s.mergeInstead(ctx, head, "give it other files")
}

func (s *syncing) mergeInstead(ctx context.Context, head, harm string) (Outcome, string, error) {
	s.Note("%s takes a merge, since a rebase would %s", s.wt.Name, harm)
	commit, err := s.merge(ctx, head)
	return Merged, commit, err
}

func (s *syncing) mergeMessage() string {
	return fmt.Sprintf("Merge branch '%s' into %s", s.result.Target, cmp.Or(s.work.Head.Branch, "HEAD"))
}

func (s *syncing) merge(ctx context.Context, head string) (string, error) {
	tree, err := s.mergeTree(ctx, s.ownBase, head, s.tip)
	if err != nil {
		return "", err
	}
	commit := gitcmd.NewCommit{Tree: tree, Message: s.mergeMessage(), Parents: []string{head, s.tip}}
	if s.GitConfig.Bool("commit.gpgsign") {
		commit.Sign = "-S"
	}
	return s.wt.Git().CommitTree(ctx, commit)
}

func (s *syncing) mergeTree(ctx context.Context, base, ours, theirs string) (string, error) {
	merged := s.temp.MergeFrom(ctx, s.work.Git, base, gitcmd.MergePair{Ours: ours, Theirs: theirs})
	if merged.Err == nil && !merged.Clean {
		return "", &pool.ConflictError{Files: merged.Conflicts}
	}
	return merged.Tree, merged.Err
}

// carry puts the change from base to changed on top of another commit.
func (s *syncing) carry(ctx context.Context, base, changed, onto string) (string, error) {
	if base == changed {
		return onto, nil
	}
	tree, err := s.mergeTree(ctx, base, onto, changed)
	if err != nil {
		return "", err
	}
	return s.temp.Commit(ctx, s.work.Git, gitcmd.Draft{Tree: tree, Parent: onto})
}
