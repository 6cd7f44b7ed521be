package workspace

import (
	"cmp"
	"context"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// QuickRepoDir returns the RepoDir of the workspace. It starts git only for a repository with an unusual layout.
func (l *Location) QuickRepoDir(ctx context.Context) (string, error) {
	if !l.InGit() {
		return l.projectTop, nil
	}
	switch isBare, isPlain := gitdir.PlainLayout(l.Repo.CommonDir); {
	case isBare:
		return l.Repo.CommonDir, nil
	case isPlain:
		return cmp.Or(l.findMain(nil), l.Repo.CommonDir), nil
	}
	w, err := l.Load(ctx)
	if err != nil {
		return "", err
	}
	return w.RepoDir(), nil
}
