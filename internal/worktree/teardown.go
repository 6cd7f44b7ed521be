package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// The reasons for which a teardown is left to the user.
const (
	WhyDeleted    = "its directory was deleted, so pre-remove could not run"
	WhyFailed     = "pre-remove failed or was interrupted"
	WhyUnapproved = "pre-remove is not approved"
)

// reportTeardown is called before a record is deleted. It reports the resources that pre-remove has not removed.
func reportTeardown(w *workspace.Workspace, record *store.Record, isDeleted bool) error {
	if !record.Resources.MayExist() || !w.Settings.HasPreRemove() {
		return nil
	}
	why := "pre-remove could not run there"
	switch {
	case isDeleted:
		why = WhyDeleted
	case record.Resources.State == store.TearingDown:
		why = WhyFailed
	case len(w.Settings.Hooks.PreRemove) == 0:
		why = WhyUnapproved
	case record.Removal != nil && record.Removal.From == store.Creating:
		why = "its setup was interrupted, so pre-remove did not run"
	}
	return LeaveTeardown(w, teardownOf(record, why))
}

func teardownOf(record *store.Record, why string) *store.Teardown {
	return &store.Teardown{
		ID: record.Resources.ID, Name: record.Name, Path: record.Path, Slot: record.Slot, Port: record.Port, Why: why,
		At: store.Now(),
	}
}

// LeaveTeardown saves a report, and warns of it. The caller frees the slot only afterwards.
func LeaveTeardown(w *workspace.Workspace, left *store.Teardown) error {
	left.CommonDir = w.Repo.CommonDir
	if err := w.Store.Teardowns().Put(left.ID, left); err != nil {
		return err
	}
	if !w.ListsTeardowns {
		w.Warn("%s: %s; %s", left.Name, TeardownDetail(left.ID, left.Slot, left.Why), TeardownRemedy(left.ID))
	}
	return nil
}

// TeardownDetail says what was not torn down, and why.
func TeardownDetail(id string, slot int, why string) string {
	return fmt.Sprintf("what setup made for the ID %s and slot %d may still exist: %s", id, slot, why)
}

// TeardownRemedy says how a report ends.
func TeardownRemedy(id string) string {
	return fmt.Sprintf("tear it down yourself, then run 'git agent-wt gc --dismiss %s'", id)
}

// Teardowns lists the teardowns that are left to the user. A worktree whose directory was deleted counts too, even
// while it still has its record.
func Teardowns(w *workspace.Workspace) ([]*store.Teardown, error) {
	all, unreadable, err := w.Store.Teardowns().All()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(left *store.Teardown) bool {
		return store.IsCopy(left.CommonDir, w.Repo.CommonDir)
	})
	for _, bad := range unreadable {
		all = append(all, &store.Teardown{ID: bad.Key, Name: bad.Key, Why: bad.Err.Error()})
	}
	if !w.Settings.HasPreRemove() {
		return all, nil
	}
	worktrees, _, err := w.All()
	for _, wt := range worktrees {
		if isDeletedWithResources(wt) && !disk.Exists(w.Store.Teardowns().File(wt.Resources.ID)) {
			all = append(all, teardownOf(wt.Record, WhyDeleted))
		}
	}
	return all, err
}

func isDeletedWithResources(wt workspace.Worktree) bool {
	return wt.Presence == store.Missing && wt.Settled() && wt.Resources.MayExist()
}

// DismissTeardowns ends the reports with these IDs. If one is unknown, or in a dry run, it changes nothing.
func DismissTeardowns(ctx context.Context, w *workspace.Workspace, ids []string, dryRun bool) error {
	all, err := Teardowns(w)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(all, func(left *store.Teardown) bool { return left.ID == id }) {
			return fault.New(fault.NotFound, "no teardown is reported for the ID %q", id).
				Try("'git agent-wt gc --dry-run' lists the IDs")
		}
	}
	worktrees, _, err := w.All()
	if err != nil || dryRun {
		return err
	}
	for _, listed := range worktrees {
		if !slices.Contains(ids, listed.Resources.ID) {
			continue
		}
		err := withLocked(ctx, w.Location, listed.Record, func(wt workspace.Worktree) error {
			if !isDeletedWithResources(wt) {
				return nil
			}
			return saveResourceState(w, wt.Record, store.TornDown)
		})
		if err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
	}
	for _, id := range ids {
		err = errors.Join(err, w.Store.Teardowns().Delete(id))
	}
	return err
}
