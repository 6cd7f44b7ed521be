package branch

import (
	"cmp"
	"context"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// CheckTrusted refuses to run a command on a worktree that has a stranger's code.
func CheckTrusted(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head string) error {
	number, err := PullRequestIn(ctx, w, head)
	if err != nil || number == 0 && !wt.Untrusted {
		return err
	}
	const problem = "%s has the code of pull request %d, on which nothing runs until you have read it"
	refusal := fault.New(fault.Untrusted, problem, wt.Name, cmp.Or(number, wt.PR))
	if wt.Untrusted {
		return refusal.Try("once you have, run 'git agent-wt add %s --setup'", wt.Name)
	}
	return refusal.Try("once you have, run 'git agent-wt add --pr %d --setup'", number)
}

// CheckWorktreeTrusted is CheckTrusted for the worktree's present commit. It runs git only if a pull request is known,
// and then it also refuses a worktree whose HEAD cannot be read.
func CheckWorktreeTrusted(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) error {
	if !wt.Untrusted {
		if wt.Kind != store.KindGit {
			return nil
		}
		if pulls, err := loc.Store.Pulls().Keys(); err != nil || len(pulls) == 0 {
			return err
		}
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return err
	}
	head, err := w.HeadIn(ctx, wt.GitDir)
	if err != nil {
		return err
	}
	return CheckTrusted(ctx, w, wt, head.Commit)
}

// VettedFacts returns the facts for a command that runs even if the worktree has a pull request's code. A merge may
// have brought such code in. So it checks the commits before it lets the worktree's virtualenv be used.
func VettedFacts(ctx context.Context, loc *workspace.Location, record *store.Record, repoDir string) hooks.Facts {
	facts := workspace.HookFacts(record, repoDir)
	if _, own := facts.VirtualEnv(); own != "" {
		facts.Untrusted = CheckWorktreeTrusted(ctx, loc, loc.Check(record)) != nil
	}
	return facts
}
