package branch

import (
	"context"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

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
