package remote

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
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

// apply gives a worktree the files, index and HEAD of the commits.
func (t transfer) apply(ctx context.Context, wt workspace.Worktree, to capture.Commits) error {
	from, err := t.stage(ctx, wt)
	if err != nil {
		return err
	}
	return from.advance(ctx, to)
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

// staged is a worktree at one moment, with an index that lists its files.
type staged struct {
	state
	files gitcmd.Git
}

func (t transfer) stage(ctx context.Context, wt workspace.Worktree) (now staged, err error) {
	if now.state, err = t.read(ctx, wt); err != nil {
		return now, err
	}
	now.files, err = now.Stage(ctx, t.temp, now.changes)
	return now, err
}

// advance leaves alone the files that were added since that moment, and fails if HEAD has moved.
func (from staged) advance(ctx context.Context, to capture.Commits) error {
	if err := from.files.CheckOutBeyondCone(ctx, to.Files); err != nil {
		return err
	}
	if from.changes.Staged || from.Head.Commit != to.Staged {
		if err := errors.Join(from.ReadTree(ctx, to.Staged), from.RefreshIndex(ctx)); err != nil {
			return err
		}
	}
	if from.Head.Commit == to.Head {
		return nil
	}
	return from.Shielded().MoveRef(ctx, "HEAD", from.Head.Commit, to.Head, "agent-wt: remote task")
}
