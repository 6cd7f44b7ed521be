package catchup

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/capture"
	"github.com/agent-wt/git-agent-wt/internal/disk"
	"github.com/agent-wt/git-agent-wt/internal/fault"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
)

// The subjects of the commits that hold uncommitted work while a rebase is paused.
const (
	stagedSubject = "Staged changes, held by git agent-wt sync"
	filesSubject  = "Uncommitted changes, held by git agent-wt sync"
)

// conflict changes nothing, unless the user has asked to resolve it. Then git itself stops in the worktree.
func (s *syncing) conflict(ctx context.Context, p plan, files []string) error {
	s.result.Outcome, s.result.Conflicts = Conflict, phrase.List(files)
	failure := fault.New(fault.Conflict, "%s conflicts with %s: %s", s.wt.Name, s.result.Target, phrase.Few(files))
	if !s.options.Resolve {
		return failure.Try("nothing was changed; 'git agent-wt sync %s --resolve' stops at the conflict", s.wt.Name)
	}
	if _, err := s.beginChange(ctx, p.From.Files, s.tip); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	g := s.wt.Git().Shielded().WithoutHooks()
	var gitErr error
	next := "'git rebase --continue'"
	switch {
	case p.outcome == Merged && p.To.Head == "":
		next, gitErr = "'git commit'", g.StartMerge(ctx, s.tip, s.mergeMessage())
	case p.To.Head != "": // only the uncommitted work conflicts
		gitErr = s.rebaseHere(ctx, g, p.From, p.To.Head, p.From.Head)
	default:
		gitErr = s.rebaseHere(ctx, g, p.From, s.tip, cmp.Or(s.ownBase, s.tip))
	}
	if operation, _ := g.PausedOperation(ctx); operation == "" {
		if gitErr == nil { // a merge driver needed the worktree's own files
			s.result.Outcome, s.result.Conflicts = p.outcome, []string{}
		}
		head, err := s.HeadIn(ctx, s.wt.GitDir)
		s.work.Head = head
		if err := errors.Join(err, s.releaseHeldWork(ctx)); err != nil || gitErr == nil {
			return err
		}
		return fault.New(fault.Conflict, "%w; git could not stop there: %w", failure, gitErr).Try("commit the uncommitted work, and sync again")
	}
	s.result.Outcome = Paused
	if disk.Exists(capture.HeldWorkMark(s.wt.GitDir)) {
		next += "; your uncommitted work is in the last commits until the next 'git agent-wt sync'"
	}
	return failure.Try("resolve the files in %s, add them, and run %s", s.wt.Path, next)
}

// rebaseHere first commits the uncommitted work, since git rebases only a clean checkout.
func (s *syncing) rebaseHere(ctx context.Context, g gitcmd.Git, from capture.Commits, onto, upstream string) error {
	head := from.Head
	for _, held := range []struct{ before, after, subject string }{{from.Head, from.Staged, stagedSubject}, {from.Staged, from.Files, filesSubject}} {
		if held.before == held.after {
			continue
		}
		var err error
		if head, err = g.CommitTree(ctx, gitcmd.NewCommit{Tree: held.after + "^{tree}", Message: held.subject, Parents: []string{head}}); err != nil {
			return err
		}
	}
	if head != from.Head {
		if err := disk.Touch(capture.HeldWorkMark(s.wt.GitDir)); err != nil {
			return err
		}
		if err := g.MoveRef(ctx, "HEAD", from.Head, head, "sync: hold the uncommitted work"); err != nil {
			return err
		}
		if err := errors.Join(g.ReadTree(ctx, head), g.RefreshIndex(ctx)); err != nil {
			return err
		}
	}
	return g.Rebase(ctx, onto, upstream)
}

// releaseHeldWork makes the work that rebaseHere committed uncommitted again, staged as it was.
func (s *syncing) releaseHeldWork(ctx context.Context) error {
	mark := capture.HeldWorkMark(s.wt.GitDir)
	if !disk.Exists(mark) {
		return nil
	}
	g := s.wt.Git().Shielded().WithoutHooks()
	for _, held := range []string{filesSubject, stagedSubject} {
		head := s.work.Head.Commit
		if subject, err := g.Subject(ctx, head); err != nil {
			return err
		} else if subject != held {
			continue
		}
		parent, err := g.ResolveCommit(ctx, head+"^")
		if err == nil && held == filesSubject {
			err = g.ReadTree(ctx, parent)
		}
		if err == nil {
			err = g.MoveRef(ctx, "HEAD", head, parent, "sync: release the uncommitted work")
		}
		if err != nil {
			return err
		}
		s.work.Head.Commit = parent
	}
	if disk.Exists(gitdir.SparsePatterns(s.wt.GitDir)) {
		return errors.Join(g.ReapplyCone(ctx), disk.Remove(mark))
	}
	return disk.Remove(mark)
}
