package cli

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/sync"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func syncSpec() spec {
	return spec{
		name: "sync", group: reviewing, make: of[syncCmd],
		summary: "Bring worktrees up to date with their target branches",
		detail: "It rebases the branch, or merges the target in if the branch has been pushed. Uncommitted work " +
			"stays, and what was staged stays staged. An idle agent is told in its next turn which files " +
			"changed. A worktree whose agent is at work is skipped, and the exit code is then 3 unless you " +
			"passed --all or --team. At a conflict it changes nothing, and exits with 5. You can undo a sync " +
			"with rewind.",
		examples: []string{"git agent-wt sync --all", "git agent-wt sync fix-login --resolve"},
	}
}

type syncCmd struct {
	Selection
	All     bool `help:"Sync every worktree that this tool manages."`
	Merge   bool `help:"Merge the target in, and do not rebase."`
	Resolve bool `help:"At a conflict, stop there, for you or an agent to resolve it."`
	Fetch   bool `help:"Fetch from the remote first."`
	JSONFlag
}

func (c *syncCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	worktrees, err := c.worktrees(ctx, w)
	if err != nil {
		return outcome{}, err
	}
	options := sync.Options{Merge: c.Merge, Resolve: c.Resolve, Fetch: c.Fetch, All: c.All}
	options.FailsOnSkip = !c.All && c.Team == ""
	results, err := sync.Sync(ctx, w, worktrees, options)
	return show(results, func() {
		var rows [][]term.Cell
		for _, synced := range results.Syncs {
			rows = append(rows, []term.Cell{{Text: synced.Name}, {Text: string(synced.Outcome), Style: term.StateStyle(string(synced.Outcome))}, {Text: syncDetail(synced)}})
		}
		s.out.Table(0, rows)
	}), err
}

func (c *syncCmd) worktrees(ctx context.Context, w *workspace.Workspace) ([]workspace.Worktree, error) {
	if !c.All {
		return c.find(ctx, w.Location)
	}
	if c.Team != "" || len(c.Names) > 0 {
		return nil, fault.New(fault.Usage, "--all cannot go with names or --team").Try("give one or the other")
	}
	all, _, err := w.All()
	return slices.DeleteFunc(all, func(wt workspace.Worktree) bool { return wt.Kind != store.KindGit || wt.Usable() != nil }), err
}

func syncDetail(synced *sync.Synced) string {
	switch {
	case synced.Outcome == sync.Rebased && len(synced.Refreshed) == 0:
		return "onto " + synced.Target
	case synced.Outcome == sync.Skipped:
		return synced.Problem.Message
	case len(synced.Conflicts) > 0:
		return phrase.Few(synced.Conflicts)
	case len(synced.Refreshed) > 0:
		return "with " + synced.Target + "; copied " + phrase.Few(synced.Refreshed) + " again"
	}
	return "with " + synced.Target
}
