package worktree

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// queuePins is where a ref for each queued task keeps its commit from git gc.
const queuePins = "refs/agent-wt/queue/"

// reserve takes the place of a checkout. It keeps the name and the commit of a planned worktree for the task that
// holds it. The caller holds the name's lock.
func reserve(ctx context.Context, w *workspace.Workspace, planned *store.Record, options AddOptions) (*Added, error) {
	if err := checkNotQueued(w, planned); err != nil {
		return nil, err
	}
	if planned.StartCommit != "" {
		if err := checkPathFree(w, planned.Path); err != nil {
			return nil, err
		}
		if !planned.NewBranch {
			if err := checkBranchFree(ctx, w, planned.Branch); err != nil {
				return nil, err
			}
		}
	}
	reservation := &store.Reservation{
		Name: planned.Name, Task: options.Holder.ID, Line: planned.Line, Start: planned.StartCommit,
		AskedBranch: options.Branch, Sparse: options.Sparse,
	}
	if err := keepReservation(ctx, w.Location, reservation); err != nil {
		return nil, err
	}
	return &Added{Reservation: reservation}, nil
}

func keepReservation(ctx context.Context, loc *workspace.Location, reservation *store.Reservation) error {
	if reservation.Start != "" {
		pin := gitcmd.RefUpdate{Ref: queuePins + reservation.Task, To: reservation.Start}
		if err := loc.ChangeShared(ctx, func(g gitcmd.Git) error { return g.UpdateRefs(ctx, pin) }); err != nil {
			return err
		}
	}
	return loc.Store.Reservations().Put(store.ReservationKey(reservation.Name), reservation)
}

// ReserveAgain renews the reservation of a task that is resumed. It fails if the name has been taken meanwhile.
func ReserveAgain(ctx context.Context, loc *workspace.Location, reservation *store.Reservation) error {
	existing, unlock, err := lockName(ctx, loc, reservation.Name)
	if err != nil {
		return err
	}
	defer unlock()
	current, err := loc.Store.Reservation(reservation.Name)
	switch {
	case err != nil:
		return err
	case current != nil && current.Task == reservation.Task:
		return nil
	case current != nil || existing != nil:
		return fault.New(fault.Exists, "the name %s has been taken since its task left the queue", reservation.Name).
			Try("start a new task with 'git agent-wt run'")
	}
	return keepReservation(ctx, loc, reservation)
}

// Unreserve frees a reserved name and its commit.
func Unreserve(ctx context.Context, loc *workspace.Location, reservation *store.Reservation) error {
	key := store.ReservationKey(reservation.Name)
	err := loc.Store.With(ctx, store.NameLock(key), func() error {
		current, err := loc.Store.Reservations().Get(key)
		if current == nil || current.Task != reservation.Task {
			return err
		}
		return loc.Store.Reservations().Delete(key)
	})
	if err != nil || reservation.Start == "" {
		return err
	}
	return unpin(ctx, loc, queuePins+reservation.Task)
}

func unpin(ctx context.Context, loc *workspace.Location, ref string) error {
	return loc.ChangeShared(ctx, func(g gitcmd.Git) error { return g.UpdateRefs(ctx, gitcmd.RefUpdate{Ref: ref}) })
}

// DropStaleReservations deletes the reservations and the pins of tasks that are gone.
func DropStaleReservations(ctx context.Context, loc *workspace.Location) error {
	reservations, _, err := loc.Store.Reservations().All()
	for _, reservation := range reservations {
		if !loc.Store.HasTask(reservation.Task) {
			err = errors.Join(err, Unreserve(ctx, loc, reservation))
		}
	}
	if !loc.InGit() || !loc.Store.HasQueued() {
		return err
	}
	pins, listErr := loc.Git().Refs(ctx, queuePins)
	for ref := range pins {
		if !loc.Store.HasTask(path.Base(ref)) {
			err = errors.Join(err, unpin(ctx, loc, ref))
		}
	}
	return errors.Join(err, listErr)
}

// checkNotQueued refuses a new worktree whose name is reserved for a task that does not hold it.
func checkNotQueued(w *workspace.Workspace, record *store.Record) error {
	found, err := w.Store.Reservation(record.Name)
	if found == nil || slices.ContainsFunc(record.Holders, func(h store.Holder) bool { return h.ID == found.Task }) {
		return err
	}
	return fault.New(fault.Exists, "the name %s is reserved for a queued task", found.Name).
		Try("choose another name, or cancel that task with 'git agent-wt stop %s'", found.Task)
}
