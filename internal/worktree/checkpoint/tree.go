package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
)

// Tree writes a checkpoint's files as a tree to temp, without setup's copies.
func (l Log) Tree(ctx context.Context, wt workspace.Worktree, record *Record, temp *gitcmd.TempObjects) (string, error) {
	state, err := l.State(record)
	if err != nil {
		return "", err
	}
	top := filepath.Join(temp.Dir, "checkpoint")
	if err := os.Mkdir(top, 0o700); err != nil {
		return "", err
	}
	g := temp.Query(gitcmd.Checkout(top, wt.GitDir)).WithIndex(top + ".index")
	if err := l.Unpack(ctx, g, record, state); err != nil {
		return "", err
	}
	var paths []string
	for _, one := range state.Files {
		if one.ID == "" { // deletions go first, since a link may stand where their directory was
			paths = append(paths, string(one.Path))
		}
	}
	if err := errors.Join(g.ReadTree(ctx, state.Head.Commit), g.AddFiles(ctx, paths)); err != nil {
		return "", err
	}
	paths = nil
	copies := wt.CopyDigests()
	for _, one := range state.Files {
		_, isCopy := copies[string(one.Path)]
		if one.ID == "" || isCopy {
			continue
		}
		to := filepath.Join(top, string(one.Path))
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), l.writeFile(to, one.content)); err != nil {
			return "", err
		}
		paths = append(paths, string(one.Path))
	}
	if err := g.AddFiles(ctx, paths); err != nil {
		return "", err
	}
	return g.WriteTree(ctx)
}
