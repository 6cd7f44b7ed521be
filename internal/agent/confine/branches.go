package confine

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// ShellCommand is a command that an agent is about to run.
type ShellCommand struct {
	Text, Dir string
	// StaysOnBranch also counts checking out another branch, which the agent could then commit to unasked.
	StaysOnBranch bool
}

// OtherBranch returns a branch which is not the worktree's own and which the command would move, or "".
// It reads only the command's text, so it catches accidents, and not what a script or a program does.
func (c ShellCommand) OtherBranch(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (string, error) {
	var patterns []string
	for _, call := range gitCalls(c.Text, c.Dir) {
		if len(call.args) == 0 || !mayBeInRepository(w, call.dir) {
			continue
		}
		if alias := strings.Fields(w.GitConfig.Get("alias." + call.args[0])); len(alias) > 0 {
			call.args = append(alias, call.args[1:]...)
		}
		isHere := func(remote string) bool {
			isPath := strings.HasPrefix(remote, ".") || filepath.IsAbs(remote)
			return isPath && mayBeInRepository(w, enter(call.dir, remote))
		}
		patterns = append(patterns, movedBy(call.args, isHere)...)
		if c.StaysOnBranch {
			patterns = append(patterns, enteredBy(call.args))
		}
	}
	patterns = lists.Distinct(patterns...)
	if len(patterns) == 0 || wt.GitDir == "" {
		return "", nil
	}
	others, err := otherBranches(ctx, wt)
	if err != nil {
		return "", err
	}
	// Case is ignored, as the filesystem of a Mac ignores it.
	alternatives := make([]string, len(patterns))
	for i, pattern := range patterns {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(pattern), regexp.QuoteMeta(unknown), ".*")
	}
	named, err := regexp.Compile("(?i)^(?:" + strings.Join(alternatives, "|") + ")$")
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(others, named.MatchString); at >= 0 {
		return others[at], nil
	}
	return "", nil
}

// otherBranches lists the branches that are not the worktree's own. A branch is its own if the worktree was made for
// it, or has ever had it checked out.
func otherBranches(ctx context.Context, wt workspace.Worktree) ([]string, error) {
	const prefix = "refs/heads/"
	refs, err := wt.Git().Refs(ctx, prefix)
	if err != nil {
		return nil, err
	}
	current, err := wt.Git().SymbolicRef(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	delete(refs, current)
	for _, own := range append(gitdir.BranchesLeft(wt.GitDir), wt.Branch) {
		delete(refs, prefix+own)
	}
	return branchesOf(slices.Sorted(maps.Keys(refs))), nil
}

// mayBeInRepository is false for a directory that is certainly in another repository, such as a submodule, or in none.
func mayBeInRepository(w *workspace.Workspace, dir string) bool {
	if dir == unknown {
		return true
	}
	for dir = disk.Canonical(dir); dir != w.Repo.CommonDir; dir = filepath.Dir(dir) {
		if own, err := gitdir.Of(dir); err == nil {
			return gitdir.Common(own) == w.Repo.CommonDir
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}
