package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// accept receives a task, and starts it once all of it is here.
func (s *Server) accept(ctx context.Context) (*task.Record, error) {
	job, err := receive[jobMessage](s.link, kindJob)
	if err != nil {
		return nil, err
	}
	if err := adapt(ctx, s.w, job); err != nil {
		return nil, err
	}
	t, err := newTransfer(s.w)
	if err != nil {
		return nil, err
	}
	defer t.temp.Close()
	archiveFile, err := os.Create(filepath.Join(t.temp.Dir, "archive"))
	if err != nil {
		return nil, err
	}
	defer archiveFile.Close()
	if err := t.receive(ctx, s.link, job.Snapshot, 0); err != nil {
		return nil, err
	}
	if err := remember(ctx, s.w, job.Snapshot.Head); err != nil {
		return nil, err
	}
	if err := s.copyStream(archiveFile); err != nil {
		return nil, err
	}
	if _, err := receive[signal](s.link, kindGo); err != nil {
		return nil, err
	}
	if err := s.start(ctx, t, job, archiveFile); err != nil {
		return nil, err
	}
	return task.Find(ctx, s.w.Location, s.request.Task)
}

// start launches the task, unless an earlier connection has. It does not use the link, so a connection that hangs
// never holds the task's lock.
func (s *Server) start(ctx context.Context, t transfer, job jobMessage, archiveFile *os.File) error {
	// An earlier connection may be starting this very task, and its supervisor then keeps the lock.
	run, err := task.ClaimIdle(ctx, s.w.Location, s.request.Task)
	if run == nil {
		return err
	}
	if run.Record != nil && s.isRequested(run.Record) && (run.Started || run.Ended()) {
		run.Unlock()
		return nil
	}
	run.Record = task.NewRecord(s.w, s.request.Task)
	run.IsHosted = true
	run.Plan = job.Plan
	run.Name = job.Name
	run.Parent = job.Parent
	run.Number = s.request.Attempt
	run.Keep = true // until the sender has confirmed
	err = disk.WriteAtomic(task.LogFile(s.w.Store, run.ID), nil)
	if err == nil {
		err = s.makeWorktree(ctx, run, t, job, archiveFile)
	}
	if err != nil {
		// This failure is the task's result. Its worktree, if it has one, holds nothing but what was sent.
		run.Worktree = cmp.Or(run.Worktree, &task.WorktreeRef{})
		run.Finish(ctx, task.Ending{State: task.Failed, Problem: fault.From(err)})
		return nil
	}
	run.Cwd = workspace.SameSubdir(run.Worktree.Path, job.Parent.Subdir)
	run.Notice = strings.ReplaceAll(job.Notice, task.RemoteTop, run.Worktree.Path)
	for _, pair := range job.Environment {
		run.Environ = append(run.Environ, string(pair))
	}
	_, err = run.LaunchInBackground(ctx)
	return err
}

// makeWorktree gives the task a worktree in the state that was sent.
func (s *Server) makeWorktree(
	ctx context.Context, run *task.Run, t transfer, job jobMessage, archiveFile *os.File,
) error {
	options := worktree.AddOptions{
		Name: job.Name, Branch: job.Branch, Sparse: job.Sparse, New: true, Setup: new(false), Ephemeral: new(true),
		Line: &store.Line{BaseRef: job.BaseRef, BaseCommit: job.Snapshot.Head},
	}
	if err := s.adoptPrepare(ctx, job); err != nil {
		return err
	}
	options.SetupLater = job.Prepare != nil
	if s.isTaken(ctx, job) {
		options.Name, options.Branch = fmt.Sprintf("%s-%s", run.ID, store.NewID()), ""
	}
	added, err := run.AddWorktree(ctx, s.w, options)
	if err != nil {
		return err
	}
	dirty := job.Snapshot.Files != job.Snapshot.Head
	if dirty {
		if _, err := t.write(ctx, added.Worktree, run.ID, capture.Clean(job.Snapshot.Head), job.Snapshot, nil); err != nil {
			return err
		}
	}
	if _, err := archiveFile.Seek(0, io.SeekStart); err != nil {
		return err
	}
	err = s.w.Store.With(ctx, store.RepositoryLock, func() error {
		return unpackArchive(archiveFile, s.w.Repo.CommonDir, added.Path)
	})
	if err != nil {
		return err
	}
	if dirty {
		if err := run.TakeBaseline(ctx); err != nil {
			return err
		}
	}
	return s.skipPrepare(ctx, run, added.Worktree, job)
}

// isTaken reports whether the job's name or branch may be in use here. A branch "a" is also in the way of "a/b".
func (s *Server) isTaken(ctx context.Context, job jobMessage) bool {
	existing, _ := s.w.Get(job.Name)
	firstPart, _, _ := strings.Cut(job.Branch, "/")
	branches, err := s.w.Git().Refs(ctx, "refs/heads/"+job.Branch, "refs/heads/"+firstPart)
	return err != nil || len(branches) > 0 || existing != nil
}
