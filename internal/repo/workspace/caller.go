package workspace

import (
	"context"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// CallerTop returns the top of the checkout that the caller stands in, or "".
func (l *Location) CallerTop() string {
	if l.InGit() {
		return l.Repo.Top
	}
	if wt, err := l.containingCwd(); err == nil {
		return wt.Path
	}
	return l.projectTop
}

// CallerSubdir returns where the caller stands, relative to CallerTop and with slashes.
func (l *Location) CallerSubdir() string {
	top := l.CallerTop()
	if rel, err := filepath.Rel(top, l.Cwd); top != "" && err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return "."
}

// SameSubdir returns the directory subdir of the worktree at top. It returns top if there is no such
// directory, or if a symbolic link leads out of the worktree.
func SameSubdir(top, subdir string) string {
	if dir := filepath.Join(top, subdir); disk.IsDir(dir) && disk.Within(top, disk.Canonical(dir)) {
		return dir
	}
	return top
}

// callerDir returns the directory in which the user ran the command. Git runs a ! alias from the top of the
// checkout, and puts the rest of the path in GIT_PREFIX.
func callerDir() string {
	dir := disk.StartDir()
	if below := filepath.Join(dir, os.Getenv("GIT_PREFIX")); disk.Exists(filepath.Join(dir, ".git")) && disk.IsDir(below) {
		return below
	}
	return dir
}

// CallerGit runs git on the checkout that the caller stands in.
func (l *Location) CallerGit() gitcmd.Git {
	if l.Repo.Top == "" {
		return gitcmd.InGitDir(l.Repo.GitDir)
	}
	return gitcmd.Checkout(l.Repo.Top, l.Repo.GitDir)
}

// HeadIn returns what one of the repository's git dirs has checked out.
func (l *Location) HeadIn(ctx context.Context, gitDir string) (gitdir.Head, error) {
	return gitcmd.Heads(ctx, l.Repo)(gitDir)
}
