package branch

import (
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
)

// CheckoutOf returns the checkout that has the branch, or is rebasing or bisecting it, or empty strings.
func CheckoutOf(ctx context.Context, w *workspace.Workspace, name string) (top, gitDir string, err error) {
	headOf := gitcmd.Heads(ctx, w.Repo)
	dirs := gitdir.Linked(w.Repo.CommonDir)
	if !w.GitConfig.Bool("core.bare") {
		dirs = append(dirs, w.Repo.CommonDir)
	}
	for _, dir := range dirs {
		attached := gitdir.IsOn(dir, name)
		if gitdir.Reftable(w.Repo.CommonDir) {
			head, err := headOf(dir)
			if err != nil && gitdir.Top(dir) != "" {
				return "", "", err
			}
			attached = head.Branch == name
		}
		if attached || gitdir.PausedOn(dir) == name {
			if dir == w.Repo.CommonDir {
				return w.RepoDir(), dir, nil
			}
			return gitdir.Top(dir), dir, nil
		}
	}
	return "", "", nil
}

// FreeName returns branch-2, or the next number that is free here and on every remote.
func FreeName(ctx context.Context, w *workspace.Workspace, name string) (string, error) {
	for n := 2; ; n++ {
		name := fmt.Sprintf("%s-%d", name, n)
		if refs, err := w.Git().Refs(ctx, "refs/heads/"+name, "refs/remotes/*/"+name); err != nil || len(refs) == 0 {
			return name, err
		}
	}
}
