package merge

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/setup"
)

// commitHooks are the hooks that git runs around the commit of each method.
var commitHooks = map[Method][]string{
	MergeCommit: {"pre-merge-commit", "prepare-commit-msg", "commit-msg"},
	Squash:      {"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"},
}

// needsCheckout looks for hooks in both checkouts, since a relative hooks path may be committed on either side.
func (m *merging) needsCheckout(p plan) bool {
	hasHooks := func(top string) bool { return gitcmd.HasHook(m.Repo, p.settings.config, top, commitHooks[p.method]...) }
	return p.settings.needsGitMerge || slices.ContainsFunc([]string{p.into.git.Dir, m.wt.Path, m.RepoDir()}, hasHooks)
}

// build returns the commit that the target is to move to. It changes no ref.
func (m *merging) build(ctx context.Context, work source, p plan, own pool.Temporary) (string, error) {
	if p.method == Rebase {
		return m.rebase(ctx, p)
	}
	if p.method == FastForward && !p.settings.needsGitMerge {
		return p.commit, nil
	}
	commit := gitcmd.NewCommit{Parents: []string{p.into.tip}, Sign: p.settings.sign, SignOff: p.settings.signOff}
	if p.method == MergeCommit {
		commit.Parents = append(commit.Parents, p.commit)
	}
	var err error
	if commit.Message, err = m.message(ctx, work, p); err != nil {
		return "", err
	}
	if p.method == Squash {
		if commit.Message, err = m.credit(ctx, p, commit.Message); err != nil {
			return "", err
		}
	}
	if p.ownBase != "" {
		if p.tree, err = m.ownTree(ctx, p); err != nil {
			return "", err
		}
	}
	if m.needsCheckout(p) {
		commit.Tree, commit.Message, err = m.mergeInCheckout(ctx, p, own, commit.Message)
	} else if p.ownBase != "" {
		commit.Tree = p.tree
	} else {
		merged := p.into.git.MergeTree(ctx, gitcmd.MergePair{Ours: p.into.tip, Theirs: p.commit})
		commit.Tree, err = merged.Tree, merged.Err
		if err == nil && !merged.Clean {
			err = m.conflict(ctx, merged.Conflicts)
		}
	}
	if err != nil || p.method == FastForward { // git merge has only checked the signature
		return p.commit, notMerged(err)
	}
	id, err := p.into.git.CommitTree(ctx, commit)
	return id, notMerged(err)
}

// mergeInCheckout merges in a checkout of our own, and runs the commit hooks there. They may change the tree and the message.
func (m *merging) mergeInCheckout(ctx context.Context, p plan, own pool.Temporary, draft string) (tree, message string, err error) {
	placed, err := own.CheckOut(ctx, p.into.tip)
	if err != nil {
		return "", "", err
	}
	if p.ownBase != "" { // git merge would take the parent's commits along
		if err := own.Writer(m.GitConfig).CheckOut(ctx, p.tree, nil); err != nil {
			return "", "", err
		}
	} else if err := own.MergeIntoIndex(ctx, p.commit, p.settings.options, p.method == Squash); err != nil {
		if files, _ := own.Unmerged(ctx); len(files) > 0 { // the branch's merge options can differ from the dry merge's
			return "", "", m.conflict(ctx, files)
		}
		return "", "", err
	}
	if p.method == FastForward {
		return "", "", nil
	}
	if err := m.installForHooks(ctx, p, own, placed); err != nil {
		return "", "", err
	}
	// On a detached HEAD, a hook that guards the target would let anything pass.
	if err := own.WithoutHooks().SetSymbolicRef(ctx, "HEAD", "refs/heads/"+p.into.Name); err != nil {
		return "", "", err
	}
	file, kind := gitdir.MessageFile(own.GitDir, p.method == MergeCommit)
	if err := os.WriteFile(file, []byte(draft+"\n"), 0o666); err != nil {
		return "", "", err
	}
	for _, hook := range [][]string{{commitHooks[p.method][0]}, {"prepare-commit-msg", file, kind}, {"commit-msg", file}} {
		if err := own.RunCommitHook(ctx, m.Output, hook[0], hook[1:]...); err != nil {
			m.Note("the hook ran in a temporary checkout, which has only the ignored files that setup and prepare provide")
			return "", "", err
		}
	}
	edited, err := os.ReadFile(file)
	if err != nil {
		return "", "", err
	}
	tree, err = own.WriteTree(ctx)
	return tree, string(edited), err
}

// installForHooks gives the commit hooks the tools that prepare installs for the merged files.
// If prepare fails, the merge stops, because a hook manager that lacks its tools may let anything pass.
func (m *merging) installForHooks(ctx context.Context, p plan, own pool.Temporary, placed setup.Manifest) error {
	if len(m.Settings.Hooks.Prepare) == 0 || !gitcmd.HasHook(m.Repo, p.settings.config, own.WorkTree, commitHooks[p.method]...) {
		return nil
	}
	return own.InstallStaged(ctx, placed, m.Output)
}

func (m *merging) rebase(ctx context.Context, p plan) (string, error) {
	commit, err := pool.Rebase(ctx, m.Workspace, "merge", p.commit, cmp.Or(p.ownBase, p.into.tip), p.into.tip)
	stopped, ok := errors.AsType[*pool.ConflictError](err)
	if ok {
		return "", m.conflict(ctx, stopped.Files)
	}
	if err != nil {
		return "", notMerged(err)
	}
	// A rebase leaves out merge commits, and so any edit that was made in one.
	if tree, err := m.Git().ResolveObject(ctx, commit+"^{tree}"); err != nil || tree != p.tree {
		return "", cmp.Or(err, error(fault.New(fault.Refused, "rebasing %s gives other files than merging it", m.wt.Name).Try("merge it with --squash")))
	}
	return commit, nil
}

// ownTree repeats the dry merge of a worktree's own commits, and this time keeps the objects.
func (m *merging) ownTree(ctx context.Context, p plan) (string, error) {
	lasting := &gitcmd.TempObjects{Dir: m.temp.Dir, Lasting: true}
	merged := lasting.MergeFrom(ctx, p.into.git, p.ownBase, gitcmd.MergePair{Ours: p.into.tip, Theirs: p.commit})
	return merged.Tree, merged.Err
}
