package housekeeping

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/fault"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
	"github.com/agent-wt/git-agent-wt/internal/store"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
)

// Registration is what git keeps of a worktree whose directory is gone.
type Registration struct {
	Name, Path string
}

// FindMissing sorts what git worktree prune would take into other tools' and ours.
func FindMissing(w *workspace.Workspace) (foreign, ours []Registration, err error) {
	if !w.InGit() {
		return nil, nil, nil
	}
	records, unreadable, err := w.Store.Worktrees().All()
	for _, dir := range gitdir.Prunable(w.Repo.CommonDir) {
		missing := Registration{Name: filepath.Base(dir), Path: gitdir.Top(dir)}
		id := gitdir.Line(dir, store.MarkFile)
		at := slices.IndexFunc(records, func(record *store.Record) bool { return record.ID == id })
		if at >= 0 {
			missing.Name = records[at].Name
		}
		if at >= 0 || id != "" && len(unreadable) > 0 {
			ours = append(ours, missing)
		} else {
			foreign = append(foreign, missing)
		}
	}
	return foreign, ours, err
}

// PruneMissing runs git worktree prune after a collection, and returns what it took. Git cannot
// leave any out, so this refuses while one of ours that the collection kept would go too.
func PruneMissing(ctx context.Context, w *workspace.Workspace, collection *Collection, dryRun bool) (pruned []Registration, err error) {
	if dryRun {
		return planPrune(w, collection.Removed)
	}
	if pruned, err = planPrune(w, nil); len(pruned) == 0 {
		return nil, err
	}
	err = w.ChangeShared(ctx, func(g gitcmd.Git) error {
		if pruned, err = planPrune(w, nil); err != nil {
			return err
		}
		return g.PruneWorktrees(ctx)
	})
	return pruned, err
}

func planPrune(w *workspace.Workspace, leaving []Collected) ([]Registration, error) {
	foreign, ours, err := FindMissing(w)
	if err != nil || len(foreign) == 0 {
		return nil, err
	}
	var names []string
	for _, missing := range ours {
		if !slices.ContainsFunc(leaving, func(gone Collected) bool { return gone.Name == missing.Name }) {
			names = append(names, missing.Name)
		}
	}
	if len(names) > 0 {
		return nil, fault.New(fault.Refused, "git worktree prune would also take %s, which may hold work", phrase.Few(names)).
			Try("see 'git agent-wt doctor'; 'git agent-wt remove --force %s' moves it to the trash", names[0])
	}
	return foreign, nil
}
