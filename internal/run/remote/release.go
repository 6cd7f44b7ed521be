package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// sendResult sends how the task ended, and its worktree if that has changed.
func (s *Server) sendResult(ctx context.Context, record *task.Record) error {
	t, err := newTransfer(s.w)
	if err != nil {
		return err
	}
	defer t.temp.Close()
	// The copy is about to be removed, so whatever still writes there has to end first.
	outcome := result{Ending: record.Ending, Stopped: record.StopLeftovers()}
	if record.Started {
		outcome.Snapshot, err = s.changes(ctx, t, record)
	}
	outcome.Gone = fault.Is(err, fault.NotFound)
	if err != nil && !outcome.Gone {
		outcome.NotTransferable = err.Error()
	}
	outcome.Exact = s.request.TakesExact && outcome.Snapshot != nil
	if err := send(s.link, kindResult, outcome); err != nil || outcome.Snapshot == nil {
		return err
	}
	if err := t.send(ctx, s.link, *outcome.Snapshot, []string{record.Worktree.Start}); err != nil || !outcome.Exact {
		return err
	}
	return s.sendStream(func(to io.Writer) error { return t.writeExact(ctx, record, *outcome.Snapshot, to) })
}

// changes captures the task's worktree, or returns nil if the task left it as it was.
func (s *Server) changes(ctx context.Context, t transfer, record *task.Record) (*capture.Commits, error) {
	wt, err := record.FindWorktree(s.w.Location)
	if err != nil {
		return nil, err
	}
	now, err := t.read(ctx, wt)
	if err != nil {
		return nil, err
	}
	fingerprint, fingerprintErr := now.Fingerprint(ctx, now.changes)
	tip, tipErr := s.w.Git().ResolveCommit(ctx, "refs/heads/"+wt.Branch)
	if err := errors.Join(fingerprintErr, tipErr); err != nil {
		return nil, err
	}
	delivered := capture.Baseline{Head: now.Head, Fingerprint: fingerprint, At: record.StartedAt}
	if err := record.MarkDelivered(ctx, s.w.Location, delivered); err != nil {
		return nil, err
	}
	if work, err := now.WorkSince(ctx, record.Baseline(), now.changes, tip); err != nil || work == "" {
		return nil, err
	}
	commits, err := now.Commits(ctx, t.temp, now.changes)
	if err != nil && !errors.Is(err, capture.ErrConflicted) { // the paused operation keeps this copy
		return nil, err
	}
	return &commits, nil
}

// release removes the copy, unless it holds something that was not sent.
func (s *Server) release(ctx context.Context, record *task.Record) error {
	var answer released
	wt, err := record.FindWorktree(s.w.Location)
	if err == nil {
		answer = s.removeCopy(ctx, record, wt)
	} else if !fault.Is(err, fault.NotFound) {
		return err
	}
	// The record stays until it expires, so that a late connection cannot start the task again.
	return errors.Join(disk.Remove(task.LogFile(s.w.Store, record.ID)), send(s.link, kindReleased, answer))
}

func (s *Server) removeCopy(ctx context.Context, record *task.Record, wt workspace.Worktree) released {
	policy := verdict.Policy{Delivered: cmp.Or(record.Delivered, new(record.Baseline()))}
	options := worktree.RemoveOptions{Policy: policy, Stop: true}
	removals, err := worktree.Remove(ctx, s.w, []workspace.Worktree{wt}, options)
	if err == nil {
		return released{Ignored: removals.Removed[0].NewIgnored}
	}
	var reasons []string
	for _, reason := range removals.Kept[0].Reasons {
		reasons = append(reasons, reason.String())
	}
	return released{Kept: strings.Join(reasons, "; ")}
}
