package overview

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/review/forge"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// fetch refreshes the remote's branches and the pull requests. A failure is only a warning, so that list works without
// the network, gh or glab.
func fetch(ctx context.Context, loc *workspace.Location) {
	w, err := loc.LoadGit(ctx)
	if err != nil {
		return
	}
	if err := branch.Fetch(ctx, w, false); err != nil {
		w.Warn("the remote's branches are as last fetched: %v", err)
	}
	if err := forge.Refresh(ctx, w); err != nil {
		w.Warn("the pull requests are as last fetched: %v", err)
	}
}

func (r *Row) addReview(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, facts verdict.Facts, requests *forge.Cache) {
	if wt.Kind != store.KindGit || wt.Presence != store.Present {
		return
	}
	r.Check, r.failedBefore = check.LastOf(ctx, w, wt, facts)
	r.Pushed = new(facts.PushedTip != "" && facts.PushedTip == facts.Head.Commit)
	r.PullRequest = requests.Of(w, wt.Record, facts.PushedTip)
}

// parents has each worktree, by its branch.
type parents map[string]workspace.Worktree

func byBranch(worktrees []workspace.Worktree) parents {
	names := parents{}
	for _, wt := range worktrees {
		if wt.Branch != "" && wt.Branch != wt.Target {
			names[wt.Branch] = wt
		}
	}
	return names
}

func (p parents) of(wt workspace.Worktree) *string {
	if parent, found := p[wt.Target]; found && wt.IsStackedOn(parent.Line) {
		return &parent.Name
	}
	return nil
}
