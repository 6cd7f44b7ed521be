package pool

import (
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// ConflictError is a rebase that stopped.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string { return "the commits conflict in " + phrase.Few(e.Files) }

// Rebase replays the commits of upstream..head on top of onto, and returns the new tip.
// It moves no ref and runs no hook. It works in a temporary checkout that has only the .gitattributes files.
// The caller holds a lock that covers that checkout's name.
func Rebase(ctx context.Context, w *workspace.Workspace, name, head, upstream, onto string) (commit string, err error) {
	t := NewTemporary(w, name)
	drop := func() error { return errors.Join(disk.RemoveTree(t.WorkTree), disk.RemoveTree(t.GitDir)) }
	if err := drop(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, drop()) }()
	if err := t.register(ctx, head, nil); err != nil {
		return "", err
	}
	if err := gitdir.WriteSparsePatterns(t.GitDir, ".gitattributes\n"); err != nil {
		return "", err
	}
	g := t.Writer(w.GitConfig).OnlyAttributes()
	if err := g.CheckOut(ctx, head, nil); err != nil {
		return "", err
	}
	if err := g.Rebase(ctx, onto, upstream); err != nil {
		if files, _ := g.Unmerged(ctx); len(files) > 0 {
			return "", &ConflictError{files}
		}
		return "", err
	}
	return g.ResolveCommit(ctx, "HEAD")
}
