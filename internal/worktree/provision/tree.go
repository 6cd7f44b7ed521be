// Package provision makes a checkout ready to work in: it configures the git dir, places setup's files,
// runs hooks.prepare, and knows the inputs on which the hook's result depends.
//
// It treats a worktree, a spare and a temporary checkout alike. It takes no lock and saves no record:
// the caller keeps what it returns.
package provision

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// Tree is a checkout to provision.
type Tree struct {
	Path, GitDir string
	// Commit is what it has checked out.
	Commit string
	// Scratch is an unused path on the same filesystem, where copies are assembled.
	Scratch string
	// Sparse lists the directories to check out. Without any, Inherited applies.
	Sparse []string
	// Inherited are the patterns of a sparse main checkout. Without them either, the checkout is whole.
	Inherited gitcmd.Patterns
	// Untrusted marks a pull request's code, which gets no keys to decrypt files with.
	Untrusted bool
	// ByHook marks a tree that hooks.create made, which need not be git's.
	ByHook bool
}

// Git runs git in the tree.
func (t Tree) Git() gitcmd.Git { return gitcmd.Checkout(t.Path, t.GitDir) }

// Configure writes the settings that a checkout depends on to the tree's own git dir. It comes before the checkout.
func Configure(ctx context.Context, w *workspace.Workspace, tree Tree) error {
	var own git.Config
	if dir := hooks.OutOfTree(w.GitConfig, w.Main); dir != "" {
		own = append(own, git.Setting{Key: "core.hooksPath", Value: dir})
	}
	if gitdir.HasCryptKeys(w.Repo.CommonDir) && tree.Untrusted {
		own = append(own, withoutDecryption(w.GitConfig)...)
	} else if gitdir.HasCryptKeys(w.Repo.CommonDir) {
		if err := gitdir.LinkCryptKeys(tree.GitDir); err != nil {
			return err
		}
	}
	if len(tree.Sparse) > 0 || tree.Inherited.Text != "" || len(own) > 0 {
		if err := w.EnableWorktreeConfig(ctx); err != nil {
			return err
		}
	}
	for _, setting := range own {
		if err := tree.Git().WorktreeConfig().Set(ctx, setting.Key, setting.Value); err != nil {
			return err
		}
	}
	return tree.Git().Writer(w.GitConfig).SetCone(ctx, w.Cone(tree.Sparse), tree.Inherited)
}

// withoutDecryption makes git-crypt's filters leave the files as they are stored.
func withoutDecryption(gitConfig git.Config) (settings git.Config) {
	for _, name := range gitConfig.Subsections("filter", "smudge") {
		if strings.HasPrefix(name, "git-crypt") {
			settings = append(settings,
				git.Setting{Key: "filter." + name + ".smudge", Value: "cat"},
				git.Setting{Key: "filter." + name + ".clean", Value: "cat"})
		}
	}
	return settings
}
