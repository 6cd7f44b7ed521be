package housekeeping

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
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
		return planPrune(w, collection)
	}
	pruned, err = planPrune(w, &Collection{Kept: collection.Kept})
	if len(pruned) == 0 {
		return nil, err
	}
	err = w.ChangeShared(ctx, func(g gitcmd.Git) error {
		if pruned, err = planPrune(w, &Collection{Kept: collection.Kept}); err != nil {
			return err
		}
		return g.PruneWorktrees(ctx)
	})
	if err != nil {
		return nil, err
	}
	return pruned, nil
}

func planPrune(w *workspace.Workspace, collection *Collection) ([]Registration, error) {
	foreign, ours, err := FindMissing(w)
	if err != nil || len(foreign) == 0 {
		return nil, err
	}
	var names []string
	for _, missing := range ours {
		if !slices.ContainsFunc(collection.Removed, func(gone Collected) bool { return gone.Name == missing.Name }) {
			names = append(names, missing.Name)
		}
	}
	if len(names) > 0 {
		return nil, fault.New(fault.Refused, "git worktree prune would also take %s, which may hold work", phrase.Few(names)).
			Try("see 'git agent-wt doctor'; 'git agent-wt remove --force %s' moves it to the trash", names[0])
	}
	for _, kept := range collection.Kept {
		isKept := func(missing Registration) bool { return missing.Path == kept.Path }
		holdsWork := slices.ContainsFunc(kept.Reasons, func(reason verdict.Reason) bool { return reason.Code.IsWork() })
		if holdsWork && slices.ContainsFunc(foreign, isKept) {
			return nil, fault.New(fault.Refused, "git worktree prune would also take %s, which holds work", kept.Name).
				Try("put that work on a branch; 'git worktree list' shows its HEAD")
		}
	}
	return foreign, nil
}

// CountMissing counts other tools' among those. Another command's registration looks missing for a moment, so it asks twice.
func CountMissing(ctx context.Context, w *workspace.Workspace) (int, error) {
	foreign, _, err := FindMissing(w)
	if len(foreign) > 0 && disk.Exists(w.Store.Dir) {
		err = w.Store.With(ctx, store.RepositoryLock, func() error {
			foreign, _, err = FindMissing(w)
			return err
		})
	}
	return len(foreign), err
}
