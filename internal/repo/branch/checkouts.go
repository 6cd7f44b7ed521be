package branch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// CheckoutOf returns the checkout that is on the branch, or is rebasing or bisecting it. It returns empty
// strings if there is none.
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
	other, err := Clash(ctx, w, name+"-2")
	if err != nil {
		return "", err
	}
	if other != "" && strings.HasPrefix(name, other+"/") {
		name = strings.ReplaceAll(name, "/", "-")
	}
	for n := 2; ; n++ {
		name := fmt.Sprintf("%s-%d", name, n)
		if refs, err := w.Git().Refs(ctx, "refs/heads/"+name, "refs/remotes/*/"+name); err != nil || len(refs) == 0 {
			return name, err
		}
	}
}

// Clash returns an existing branch that keeps git from creating name, or "". For example, feat and feat/x clash.
func Clash(ctx context.Context, w *workspace.Workspace, name string) (string, error) {
	first, _, _ := strings.Cut(name, "/")
	refs, err := w.Git().Refs(ctx, "refs/heads/"+first)
	return Refs(refs).clash(name), err
}

func (r Refs) clash(name string) string {
	for _, ref := range slices.Sorted(maps.Keys(r)) {
		other, local := strings.CutPrefix(ref, "refs/heads/")
		if local && (strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")) {
			return other
		}
	}
	return ""
}
