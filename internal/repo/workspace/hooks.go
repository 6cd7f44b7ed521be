package workspace

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// HookFacts returns what hooks and tasks are told about a worktree. It trusts the record. Use branch.VettedFacts
// instead unless the worktree's commits have been checked for a pull request's code.
func HookFacts(record *store.Record, repoDir string) hooks.Facts {
	return hooks.Facts{
		Name: record.Name, Path: record.Path, Branch: record.Branch, Base: record.BaseRef,
		Main: repoDir, Slot: record.Slot, Port: record.Port, ID: record.Resources.ID, Untrusted: record.Untrusted,
	}
}

// RunHook runs a lifecycle hook in a worktree.
func (w *Workspace) RunHook(ctx context.Context, name string, commands []string, record *store.Record) error {
	return w.RunHookTo(ctx, w.Output, name, commands, record)
}

// RunHookTo is RunHook with another place for the hook's output.
func (w *Workspace) RunHookTo(ctx context.Context, to io.Writer, name string, commands []string, in *store.Record) error {
	return hooks.Run(ctx, hooks.RunOptions{
		Hook: name, Commands: commands, Dir: in.Path, Facts: HookFacts(in, w.RepoDir()),
		Stdout: to, Stderr: to,
	})
}

// WarnUnapproved says that committed settings were left out.
func (w *Workspace) WarnUnapproved() {
	w.Warn("the hooks and other guarded settings of %s have no effect until you approve them with 'git agent-wt trust'",
		config.CommittedFile)
}

// NotApproved returns the error for a command that needs a committed hook which the user has not approved.
func NotApproved(hook string) error {
	return fault.New(fault.Untrusted, "the %s hook in %s is not approved", hook, config.CommittedFile).
		Try("read and approve it with 'git agent-wt trust'")
}
