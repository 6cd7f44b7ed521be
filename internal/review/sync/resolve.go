package sync

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// conflict changes nothing, unless the user has asked to resolve it. Then git itself stops in the worktree.
func (s *syncing) conflict(ctx context.Context, p plan, files []string) error {
	s.result.Outcome, s.result.Conflicts = Conflict, phrase.List(files)
	failure := fault.New(fault.Conflict, "%s conflicts with %s: %s", s.wt.Name, s.result.Target, phrase.Few(files))
	again := "git agent-wt sync " + s.wt.Name
	if s.options.Merge {
		again += " --merge"
	}
	if !s.options.Resolve {
		return failure.Try("nothing was changed; '%s --resolve' stops at the conflict", again)
	}
	isMerge := p.outcome == Merged && p.To.Head == ""
	hasUncommitted := p.From.Files != p.From.Head
	incoming, err := s.writtenOnTheWay(ctx, p.From, isMerge)
	if err != nil {
		return err
	}
	pause, err := s.edit.BeginPause(ctx, s.reading(), incoming)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	var gitErr error
	next := "'git rebase --continue'"
	switch {
	case isMerge:
		next = "'git commit'"
		gitErr = pause.Merge(ctx, s.tip, s.mergeMessage())
	case p.To.Head != "": // only the uncommitted work conflicts
		gitErr = pause.Rebase(ctx, p.From, p.To.Head, p.From.Head)
	default:
		gitErr = pause.Rebase(ctx, p.From, s.tip, cmp.Or(s.ownBase, s.tip))
	}
	if operation, _ := s.wt.Git().PausedOperation(ctx); operation == "" {
		if gitErr == nil { // a merge driver needed the worktree's own files
			s.result.Outcome, s.result.Conflicts = p.outcome, []string{}
		}
		head, err := s.HeadIn(ctx, s.wt.GitDir)
		s.work.Head = head
		if err := errors.Join(err, s.edit.ReleaseHeldWork(ctx, &s.work, s.tip)); err != nil || gitErr == nil {
			return err
		}
		if isMerge && hasUncommitted {
			return failure.Try("git cannot pause this merge over uncommitted work; commit that, and run '%s --resolve'", again)
		}
		return fault.New(fault.Conflict, "%w; git could not stop there: %w", failure, gitErr).Try("fix what git reported, and sync again")
	}
	s.result.Outcome = Paused
	if !isMerge && hasUncommitted {
		next += "; your uncommitted work is in the last commits until the next 'git agent-wt sync'"
	}
	return failure.Try("resolve the files in %s, add them, and run %s", s.wt.Path, next)
}

// writtenOnTheWay lists the files that git may write before it stops at the conflict.
func (s *syncing) writtenOnTheWay(ctx context.Context, from capture.Commits, isMerge bool) ([]gitcmd.Difference, error) {
	incoming, err := s.work.DiffTrees(ctx, from.Files, s.tip)
	if err != nil || isMerge {
		return incoming, err
	}
	replayed, err := s.work.AddedByRebase(ctx, from.Head, s.tip)
	return append(incoming, replayed...), err
}
