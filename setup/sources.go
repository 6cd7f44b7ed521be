package setup

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Sources lists the paths of the main checkout that the globs and .worktreeinclude select for Apply to copy or link.
// It changes nothing, and Path need not exist yet.
func Sources(ctx context.Context, options Options) ([]string, error) {
	r := &run{Options: options, main: gitcmd.Checkout(options.Main, options.Repo.CommonDir).ReadOnly()}
	named, err := r.expand("setup", slices.Concat(r.Copy, r.Symlink))
	if err != nil {
		return nil, err
	}
	included, err := r.worktreeInclude(ctx)
	return lists.Sorted(named, included), err
}
