package provision

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Prepare runs hooks.prepare in the checkout at top, and returns what the result was made from.
// last describes the previous result, and may be nil. copies are the copied files that the hook may read.
// If the hook fails, the description is marked as outdated, so that the hook runs again.
//
// The hook is told nothing that differs between a spare and the worktree that the spare becomes.
func Prepare(
	ctx context.Context, w *workspace.Workspace, top string, last *store.Prepared, copies []store.Copy, output io.Writer,
) (*store.Prepared, error) {
	var before store.Prepared
	if last != nil {
		before = *last
	}
	commands := w.Settings.Hooks.Prepare
	err := hooks.Run(ctx, hooks.RunOptions{
		Hook: "prepare", Commands: commands, Dir: top, Facts: hooks.Facts{Main: w.RepoDir()},
		Environ: withoutOtherCheckouts(w), Stdout: output, Stderr: output,
	})
	if err != nil {
		before.Outdated = true
		return &before, err
	}
	return &store.Prepared{Commands: commands, Copies: slices.Clone(copies), Link: before.Link}, nil
}

// withoutOtherCheckouts overrides the variables through which an installer would write into the caller's checkout.
func withoutOtherCheckouts(w *workspace.Workspace) []string {
	root := w.Root()
	active := os.Getenv("VIRTUAL_ENV")
	if real := disk.Canonical(active); active == "" || !disk.Within(w.Main, real) && !disk.Within(root, real) {
		return nil
	}
	return append(proc.SwitchVirtualEnv(nil, active, ""), "VIRTUAL_ENV=")
}
