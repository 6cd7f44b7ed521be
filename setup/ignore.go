package setup

import (
	"context"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// ignoredAtTarget returns the paths that git ignores in the worktree. A directory's path must end in a slash.
func (r *run) ignoredAtTarget(ctx context.Context, paths []string) (map[string]bool, error) {
	return r.askTarget(paths, func(c gitcmd.Git, inside []string) ([]string, error) { return c.CheckIgnore(ctx, inside) })
}

// showingAtTarget returns the untracked files below dirs that git status would show, and their parents.
func (r *run) showingAtTarget(ctx context.Context, dirs []string) (map[string]bool, error) {
	return r.askTarget(dirs, func(c gitcmd.Git, inside []string) ([]string, error) {
		files, err := c.Untracked(ctx, inside)
		return withParents(files), err
	})
}

// trackedAround returns the worktree's tracked files and directories that share a first segment with an entry.
func (r *run) trackedAround(ctx context.Context, entries []entry) (map[string]bool, error) {
	tops := make([]string, len(entries))
	for i, e := range entries {
		tops[i], _, _ = strings.Cut(e.path, "/")
	}
	tracked, err := r.target.Tracked(ctx, lists.Sorted(tops))
	return lists.Set(withParents(tracked)), err
}

// askTarget runs a query about paths in the worktree, and joins the answers. A path inside a submodule is
// asked of that submodule, which has its own ignore rules.
func (r *run) askTarget(paths []string, ask func(gitcmd.Git, []string) ([]string, error)) (map[string]bool, error) {
	byRepository := map[string][]string{}
	for _, path := range paths {
		prefix := ""
		for dir := range parents(strings.TrimSuffix(path, "/")) {
			if slices.Contains(r.gitlinks, dir) {
				prefix = dir + "/"
			}
		}
		byRepository[prefix] = append(byRepository[prefix], path[len(prefix):])
	}
	answers := map[string]bool{}
	for prefix, inside := range byRepository {
		c := r.target
		if prefix != "" {
			top := filepath.Join(r.Path, prefix)
			c = gitcmd.Checkout(top, filepath.Join(top, ".git"))
			if !disk.Exists(c.GitDir) {
				continue
			}
		}
		found, err := ask(c, inside)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			answers[prefix+path] = true
		}
	}
	return answers, nil
}

// parents yields a, then a/b, for a/b/c.
func parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := range len(path) {
			if path[at] == '/' && !yield(path[:at]) {
				return
			}
		}
	}
}

func withParents(files []string) (all []string) {
	for _, file := range files {
		all = append(all, file)
		all = slices.AppendSeq(all, parents(file))
	}
	return all
}
