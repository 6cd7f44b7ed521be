package sync

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

// conflict changes nothing, unless the user has asked to resolve it. Then git itself stops in the worktree.
func (s *syncing) conflict(ctx context.Context, p plan, files []string) error {
	s.result.Outcome, s.result.Conflicts = Conflict, phrase.List(files)
	failure := fault.New(fault.Conflict, "%s conflicts with %s: %s", s.wt.Name, s.result.Target, phrase.Few(files))
	syncArgs := s.wt.Name
	if s.options.Merge {
		syncArgs += " --merge"
	}
	if !s.options.Resolve {
		return failure.Try("nothing was changed; %s", remedy.FixOr(ctx, s.Workspace, s.wt, remedy.Resolve(syncArgs)))
	}
	pause, err := s.planPause(ctx, p)
	if err != nil {
		return err
	}
	isMerge := pause.Upstream == ""
	if !isMerge && s.options.neverRebases {
		return failure.Try("nothing was changed; commit the uncommitted work first")
	}
	isPaused, err := s.edit.Pause(ctx, s.reading(), pause)
	if notPaused, ok := errors.AsType[*edit.NotPausedError](err); ok {
		failure = fault.New(fault.Conflict, "%w; %w", failure, notPaused)
		if isMerge && pause.From.Files != pause.From.Head {
			return failure.Try("git cannot pause this merge over uncommitted work; commit that, and run "+
				"'git agent-wt sync %s --resolve'", syncArgs)
		}
		return failure.Try("nothing was changed; fix what git reported, and sync again")
	}
	if err != nil {
		return err
	}
	if !isPaused { // a merge driver needed the worktree's own files
		s.result.Outcome, s.result.Conflicts = p.outcome, []string{}
		s.work.Head, err = s.HeadIn(ctx, s.wt.GitDir)
		return err
	}
	s.result.Outcome = Paused
	next := "'git rebase --continue'"
	if isMerge {
		next = "'git commit'"
	}
	isHolding := !isMerge && pause.From.Files != pause.From.Head
	if isHolding || disk.Exists(filepath.Join(s.wt.Path, capture.AsideDir)) {
		next += "; the first 'git agent-wt' command after that gives back your uncommitted work"
	}
	return failure.Try("resolve the files in %s, add them, and run %s", s.wt.Path, next)
}

// planPause reads the worktree anew, since a rebase also writes files that its result does not have.
func (s *syncing) planPause(ctx context.Context, p plan) (pause edit.Pause, err error) {
	switch {
	case p.To.Head != "": // only the uncommitted work conflicts
		pause = edit.Pause{Onto: p.To.Head, Upstream: p.From.Head}
	case p.outcome == Merged:
		pause = edit.Pause{Onto: s.tip, Base: s.ownBase, Message: s.mergeMessage()}
	default:
		pause = edit.Pause{Onto: s.tip, Upstream: cmp.Or(s.ownBase, s.tip)}
	}
	if pause.Incoming, err = s.work.DiffTrees(ctx, p.From.Staged, pause.Onto); err != nil {
		return pause, err
	}
	if pause.Upstream != "" {
		replayed, err := s.work.AddedByRebase(ctx, p.From.Head, pause.Upstream)
		if err != nil {
			return pause, err
		}
		pause.Incoming = append(pause.Incoming, replayed...)
	}
	pause.From, err = s.readWork(ctx, pause.Incoming)
	return pause, err
}

// readWork returns the worktree as commits. Of its untracked files, they have only those that collide with an incoming one.
func (s *syncing) readWork(ctx context.Context, incoming []gitcmd.Difference) (capture.Commits, error) {
	changes, err := s.work.Uncommitted(ctx)
	if err != nil {
		return capture.Commits{}, err
	}
	s.changes = changes.Colliding(incoming)
	return s.work.Commits(ctx, s.temp, s.changes)
}
