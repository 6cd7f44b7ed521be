package gc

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

// findMissing returns the worktrees that git worktree prune would take: other tools' first, and then ours.
func findMissing(w *workspace.Workspace) (foreign, ours []Pruned, err error) {
	if !w.InGit() {
		return nil, nil, nil
	}
	records, unreadable, err := w.Store.Worktrees().All()
	for _, dir := range gitdir.Prunable(w.Repo.CommonDir) {
		missing := Pruned{Name: filepath.Base(dir), Path: gitdir.Top(dir)}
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

// pruneMissing runs git worktree prune after a collection, and returns what it took. Git cannot
// be told to leave a worktree out, so this refuses when it would take one that has to stay.
func pruneMissing(ctx context.Context, w *workspace.Workspace, collection *Result) (pruned []Pruned, err error) {
	if collection.DryRun {
		return planPrune(w, collection)
	}
	pruned, err = planPrune(w, &Result{Kept: collection.Kept})
	if len(pruned) == 0 {
		return nil, err
	}
	err = w.ChangeShared(ctx, func(g gitcmd.Git) error {
		if pruned, err = planPrune(w, &Result{Kept: collection.Kept}); err != nil {
			return err
		}
		return g.PruneWorktrees(ctx)
	})
	if err != nil {
		return nil, err
	}
	return pruned, nil
}

// planPrune returns what pruning would take once the worktrees in collection.Removed are gone.
func planPrune(w *workspace.Workspace, collection *Result) ([]Pruned, error) {
	foreign, ours, err := findMissing(w)
	if err != nil || len(foreign) == 0 {
		return nil, err
	}
	var names []string
	for _, missing := range ours {
		if !slices.ContainsFunc(collection.Removed, func(gone Removed) bool { return gone.Name == missing.Name }) {
			names = append(names, missing.Name)
		}
	}
	if len(names) > 0 {
		return nil, fault.New(fault.Refused, "git worktree prune would also take %s, which may hold work", phrase.Few(names)).
			Try("see 'git agent-wt doctor'; 'git agent-wt remove --force %s' moves it to the trash", names[0])
	}
	for _, kept := range collection.Kept {
		isKept := func(missing Pruned) bool { return missing.Path == kept.Path }
		holdsWork := slices.ContainsFunc(kept.Reasons, func(reason Reason) bool { return verdict.Code(reason.Code).IsWork() })
		if holdsWork && slices.ContainsFunc(foreign, isKept) {
			return nil, fault.New(fault.Refused, "git worktree prune would also take %s, which holds work", kept.Name).
				Try("put that work on a branch; 'git worktree list' shows its HEAD")
		}
	}
	return foreign, nil
}

// countMissing counts other tools' worktrees whose directories are gone. A worktree that another command
// is adding looks missing for a moment, so it counts again under the repository lock.
func countMissing(ctx context.Context, w *workspace.Workspace) (int, error) {
	foreign, _, err := findMissing(w)
	if len(foreign) > 0 && disk.Exists(w.Store.Dir) {
		err = w.Store.With(ctx, store.RepositoryLock, func() error {
			foreign, _, err = findMissing(w)
			return err
		})
	}
	return len(foreign), err
}
