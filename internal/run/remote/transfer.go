package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

// maxResult is the most that the host may send in one pack.
const maxResult = 4 << 30

// transfer sends and receives a checkout as commits. Uncommitted files become objects
// only in a temporary directory, and it runs no hook: the other side may have written one.
type transfer struct {
	w    *workspace.Workspace
	temp *gitcmd.TempObjects
}

func newTransfer(w *workspace.Workspace) (transfer, error) {
	temp, err := gitcmd.NewTempObjects(w.Repo)
	return transfer{w, temp}, err
}

// write takes a worktree's files, index and HEAD from one state to another, on behalf of a task.
// exact is the archive of writeExact, or nil.
func (t transfer) write(
	ctx context.Context, wt workspace.Worktree, taskID string, from, to capture.Commits, exact *os.File,
) (*edit.Edit, error) {
	e, err := edit.Begin(ctx, t.w, wt, edit.Request{Command: edit.Result, Task: taskID})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	now, err := t.read(ctx, e.Worktree)
	if err != nil {
		return nil, err
	}
	reading := edit.Reading{Checkout: now.Checkout, Changes: now.changes, Temp: t.temp}
	written, err := e.Advance(ctx, reading, edit.Step{From: from, To: to, Reason: "agent-wt: remote task"})
	if err != nil {
		return nil, err
	}
	if exact == nil {
		return e, nil
	}
	return e, applyExact(ctx, wt.Path, written, exact)
}

// send writes two packs: history and the index, and then the uncommitted files.
func (t transfer) send(ctx context.Context, l *link, commits capture.Commits, haves []string) error {
	pack := func(want string, haves ...string) error {
		return l.sendStream(func(to io.Writer) error {
			if slices.Contains(haves, want) {
				return nil
			}
			return t.temp.Use(t.w.Git()).WritePack(l.whileUp(ctx), to, gitcmd.Range{Want: []string{want}, Have: haves}, true)
		})
	}
	if err := pack(commits.Staged, haves...); err != nil {
		return err
	}
	return pack(commits.Files, commits.Staged)
}

// receive reads the two packs, and proves that the commits are whole. It changes no ref.
func (t transfer) receive(ctx context.Context, l *link, commits capture.Commits, limit int64) error {
	if !gitdir.IsID(commits.Head) || !gitdir.IsID(commits.Staged) || !gitdir.IsID(commits.Files) {
		return violated("a snapshot that names no commits")
	}
	repo := t.w.Git()
	temporary := t.temp.Use(t.w.Git())
	for _, g := range []gitcmd.Git{repo, temporary} {
		err := l.receiveStream(func(pack io.Reader) error { return g.ReadPack(ctx, pack, limit) })
		if limit > 0 && errors.Is(err, gitcmd.ErrBadPack) {
			return violated("%v", err)
		}
		if err != nil {
			return err
		}
	}
	// The temporary objects will go, so all that HEAD and the index need must be outside them.
	err := repo.CheckConnected(ctx, commits.Head, commits.Staged)
	if err == nil && commits.Files != commits.Staged {
		err = temporary.CheckConnected(ctx, commits.Files)
	}
	if gitcmd.Failed(err) {
		return violated("a snapshot that is not whole: %v", err)
	}
	return err
}

// state is a worktree as it is now.
type state struct {
	capture.Checkout
	changes capture.Changes
}

func (t transfer) read(ctx context.Context, wt workspace.Worktree) (now state, err error) {
	if now.Checkout, err = capture.Open(ctx, t.w.Location, wt); err != nil {
		return now, err
	}
	now.Git = now.Writer(t.w.GitConfig)
	now.changes, err = now.Uncommitted(ctx)
	return now, err
}

func (t transfer) commits(ctx context.Context, wt workspace.Worktree) (capture.Commits, error) {
	now, err := t.read(ctx, wt)
	if err != nil {
		return capture.Commits{}, err
	}
	return now.Commits(ctx, t.temp, now.changes)
}
