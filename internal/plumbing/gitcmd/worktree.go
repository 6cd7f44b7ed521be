package gitcmd

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Heads returns a function that reads HEAD in any of a repository's git dirs. It reads files where it can,
// and otherwise runs git worktree list once for all of them.
func Heads(ctx context.Context, repo git.Repo) func(gitDir string) (gitdir.Head, error) {
	g := Shared(repo)
	listed := sync.OnceValues(func() (map[string]gitdir.Head, error) {
		fields, err := g.fields(ctx, "worktree", "list", "--porcelain", "-z")
		return parseWorktreeList(fields), err
	})
	return func(gitDir string) (gitdir.Head, error) {
		if head, ok := gitdir.ReadHead(gitDir, repo.CommonDir); ok {
			return head, nil
		}
		if gitDir == repo.CommonDir { // git lists no HEAD for a bare repository
			ref, _ := g.SymbolicRef(ctx, "HEAD")
			commit, err := g.ResolveCommit(ctx, "HEAD")
			return gitdir.Head{Branch: strings.TrimPrefix(ref, "refs/heads/"), Commit: commit}, err
		}
		heads, err := listed()
		head := heads[gitdir.Top(gitDir)]
		if err == nil && head == (gitdir.Head{}) {
			err = fmt.Errorf("the HEAD in %s is unreadable", gitDir)
		}
		return head, err
	}
}

// parseWorktreeList returns each worktree's HEAD, by its top.
func parseWorktreeList(fields []string) map[string]gitdir.Head {
	heads := map[string]gitdir.Head{}
	var top string
	for _, field := range fields {
		head := heads[top]
		switch key, value, _ := strings.Cut(field, " "); {
		case key == "worktree":
			top = disk.Canonical(value)
			continue
		case key == "HEAD" && strings.Trim(value, "0") != "":
			head.Commit = value
		case key == "branch":
			head.Branch = strings.TrimPrefix(value, "refs/heads/")
		}
		heads[top] = head
	}
	return heads
}

// AddEmptyWorktree registers a locked worktree on a branch, or detached at a commit, and writes no file of it.
func (g Git) AddEmptyWorktree(ctx context.Context, top, start, lockReason string) error {
	return g.run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", lockReason, "--", top, start)
}

// RemoveWorktree unregisters a worktree, locked or not. It deletes the checkout at top, if there is one.
func (g Git) RemoveWorktree(ctx context.Context, top string) error {
	return g.run(ctx, "worktree", "remove", "--force", "--force", "--", top)
}

// PausedOperation names the rebase, merge or the like that a checkout is in the middle of, or returns "".
func (g Git) PausedOperation(ctx context.Context) (string, error) {
	if name := gitdir.PausedOperation(g.GitDir); name != "" || !gitdir.Reftable(g.GitDir) {
		return name, nil
	}
	markers := make([]string, len(gitdir.Operations))
	for i, operation := range gitdir.Operations {
		markers[i] = operation.Marker
	}
	objects, err := g.describeObjects(ctx, markers)
	for i, object := range objects {
		// Only a marker in capitals can be a ref. A match for another marker is a branch of that name.
		if object.id != "" && markers[i] == strings.ToUpper(markers[i]) {
			return gitdir.Operations[i].Name, nil
		}
	}
	return "", err
}

// PruneWorktrees deletes the git dirs that gitdir.Prunable lists.
func (g Git) PruneWorktrees(ctx context.Context) error { return g.run(ctx, "worktree", "prune") }

// QuitOperation forgets a paused operation, and leaves HEAD, the index and the files alone. A bisect stays.
func (g Git) QuitOperation(ctx context.Context, name string) error {
	if name == "bisect" {
		return nil
	}
	command, _, _ := strings.Cut(strings.TrimPrefix(name, "git "), " ")
	return g.WithoutHooks().run(ctx, command, "--quit")
}
