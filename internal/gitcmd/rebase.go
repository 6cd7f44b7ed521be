package gitcmd

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/git"
)

// Rebase rebases the commits after upstream onto another. It never stashes, squashes, or moves another branch.
func (g Git) Rebase(ctx context.Context, onto, upstream string) error {
	g = g.config("rebase.rebaseMerges=false", "submodule.recurse=false").env("GIT_EDITOR=:")
	return g.run(ctx, "rebase", "--quiet", "--merge", "--no-autostash", "--no-autosquash", "--no-update-refs", "--no-fork-point", "--onto", onto, upstream)
}

// StartMerge merges a commit into HEAD, and stops at a conflict.
func (g Git) StartMerge(ctx context.Context, commit, message string) error {
	return g.run(ctx, "merge", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-ff", "--no-edit", "--message="+message, commit)
}

// OnlyAttributes is for a checkout whose sparse patterns, which no setting refers to, leave out nearly every file.
func (g Git) OnlyAttributes() Git {
	return g.config("core.sparseCheckout=true", "core.sparseCheckoutCone=false", "rerere.enabled=false", "notes.rewrite.rebase=false")
}

// ForkPoint returns the newest commit of head that the branch has or, by its reflog, once had. It is "" when there is none.
func (g Git) ForkPoint(ctx context.Context, branch, head string) (string, error) {
	fork, err := g.find(ctx, "merge-base", "--fork-point", "refs/heads/"+branch, head)
	if fork != "" || err != nil {
		return fork, err
	}
	return g.MergeBase(ctx, head, "refs/heads/"+branch)
}

// Clean deletes the files that are neither tracked nor ignored.
func (g Git) Clean(ctx context.Context) error { return g.run(ctx, "clean", "--quiet", "-ffd") }

// Push pushes HEAD to a remote's branch, never by force, and shows what git and its hooks print.
func (g Git) Push(ctx context.Context, remote, branch string, output io.Writer) error {
	streams := git.Streams{Stdout: output, Stderr: output}
	return g.Unpinned().stream(ctx, streams, "push", "--quiet", "--set-upstream", "--no-follow-tags", "--", remote, "HEAD:refs/heads/"+branch)
}

// FollowSubmodule checks a commit out in a submodule, and fetches it from a local git dir if need be. It overwrites no change.
func (g Git) FollowSubmodule(ctx context.Context, commit, source string) error {
	if has, _ := g.ResolveCommit(ctx, commit); has == "" {
		if err := g.localOnly().run(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--", source, commit); err != nil {
			return err
		}
	}
	return g.WithoutHooks().run(ctx, "checkout", "--quiet", "--no-overwrite-ignore", "--detach", commit)
}

// HasStagedAt reports whether the index differs from a commit at or below one of the paths.
func (g Git) HasStagedAt(ctx context.Context, commit string, paths []string) (bool, error) {
	staged, err := g.fieldsByPath(ctx, paths, "diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", commit)
	return len(staged) > 0, err
}

// MayDifferAt is MayDiffer for some paths.
func (g Git) MayDifferAt(ctx context.Context, commit string, paths []string) (bool, error) {
	differing, err := g.fieldsByPath(ctx, paths, "diff-index", "--name-only", "-z", "--ignore-submodules=none", commit)
	return len(differing) > 0, err
}

// AddedByRebase lists the files that the commits after upstream add, each of which a rebase writes on its way.
func (g Git) AddedByRebase(ctx context.Context, head, upstream string) ([]Difference, error) {
	commits, err := g.CommitsBeyond(ctx, head, upstream)
	if len(commits) == 0 {
		return nil, err
	}
	return g.withoutIndex().input("\n", commits...).rawDiff(ctx, "diff-tree", "--stdin", "--root", "--diff-filter=A")
}
