package gitcmd

import (
	"context"
)

// Rebase rebases the commits after upstream onto another. It never stashes, squashes, or moves another branch.
func (g Git) Rebase(ctx context.Context, onto, upstream string) error {
	g = g.config("rebase.rebaseMerges=false", "submodule.recurse=false").env("GIT_EDITOR=:")
	return g.run(ctx, "rebase", "--quiet", "--merge", "--no-autostash", "--no-autosquash", "--no-update-refs", "--no-fork-point", "--onto", onto, upstream)
}

// OnlyAttributes makes git apply the sparse patterns of a helper checkout, which leave out nearly every file.
// It also turns off rerere and the copying of notes.
func (g Git) OnlyAttributes() Git {
	return g.config("core.sparseCheckout=true", "core.sparseCheckoutCone=false", "rerere.enabled=false", "notes.rewrite.rebase=false")
}

// ForkPoint returns the newest commit in head's history that the branch contains, or once contained according
// to its reflog. It returns "" if there is none.
func (g Git) ForkPoint(ctx context.Context, branch, head string) (string, error) {
	fork, err := g.find(ctx, "merge-base", "--fork-point", "refs/heads/"+branch, head)
	if fork != "" || err != nil {
		return fork, err
	}
	return g.MergeBase(ctx, head, "refs/heads/"+branch)
}

// AddedByRebase lists the files that the commits after upstream add. A rebase writes each of them, even if a
// later commit deletes it.
func (g Git) AddedByRebase(ctx context.Context, head, upstream string) ([]Difference, error) {
	commits, err := g.CommitsBeyond(ctx, head, upstream)
	if len(commits) == 0 {
		return nil, err
	}
	return g.withoutIndex().input("\n", commits...).rawDiff(ctx, "diff-tree", "--stdin", "--root", "--diff-filter=A")
}
