package pool

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// PrepareFailure says why a spare could not be prepared.
// The next attempt waits until the settings or the base change, or a day has passed.
type PrepareFailure struct {
	store.Format
	Attempt string    `json:"attempt"`
	Reason  string    `json:"reason"`
	At      time.Time `json:"at"`
}

const failureKey = "prepare-failure"

func failures(w *workspace.Workspace) store.Table[PrepareFailure, *PrepareFailure] {
	return store.Open[PrepareFailure](w.Store, "")
}

// LastPrepareFailure returns nil unless the last spare could not be prepared.
func LastPrepareFailure(w *workspace.Workspace) *PrepareFailure {
	failure, _ := failures(w).Get(failureKey)
	if len(w.Settings.Hooks.Prepare) == 0 {
		return nil
	}
	return failure
}

// PrepareLog returns the path of the file with prepare's last output in a spare.
func PrepareLog(w *workspace.Workspace) string { return w.Store.Path("prepare.log") }

// PrepareSpares keeps the prepared spares at the base, and makes as many as the pool has room for.
// With insist, it waits for another process that is doing so, and tries again after a failure.
func PrepareSpares(ctx context.Context, w *workspace.Workspace, insist bool) error {
	if len(w.Settings.Hooks.Prepare) == 0 && len(Of(w).allPrepared()) == 0 {
		return nil
	}
	unlock, err := w.Store.TryLock(store.PrepareLock)
	if unlock == nil && err == nil && insist {
		unlock, err = w.Store.Lock(ctx, store.PrepareLock)
	}
	if unlock == nil {
		return err
	}
	defer unlock()
	if insist {
		err = failures(w).Delete(failureKey)
	}
	// Each step may take minutes, so the next one reads the settings and the base again.
	for again := true; again && err == nil; {
		again, err = prepareStep(ctx, w)
		if again && err == nil {
			w, err = w.Reload(ctx)
		}
	}
	return err
}

// preparer is one step of PrepareSpares.
type preparer struct {
	*workspace.Workspace
	spares Pool
	recipe *checkout.Recipe
	base   string
}

// prepareStep drops the unfit spares, and runs the hook once at most. It reports whether another step is needed.
func prepareStep(ctx context.Context, w *workspace.Workspace) (ran bool, err error) {
	p := preparer{Workspace: w, spares: Of(w), recipe: w.Recipe(w.Settings.Setup.Sparse)}
	room := 0
	if len(w.Settings.Hooks.Prepare) > 0 && len(w.Settings.Hooks.Create) == 0 && p.recipe != nil {
		if p.base, err = branch.TrustedBase(ctx, w); err != nil {
			return false, err
		}
		if p.base != "" {
			room = p.spares.capacity()
		}
	}
	p.spares.dropDanglingLinks()
	var lastSize int64
	for _, listed := range p.spares.allPrepared() {
		err = w.Store.With(ctx, listed.lock(), func() (err error) {
			spare := p.spares.reread(listed)
			if spare == nil || room == 0 || !p.mayStay(spare) {
				return p.spares.dropPrepared(listed)
			}
			room--
			lastSize = spare.Size
			ran, err = p.followBase(ctx, spare)
			return err
		})
		if ran || err != nil {
			return ran, err
		}
	}
	if room == 0 || p.failedBefore() || !p.spares.affords(lastSize, lastSize) {
		return false, nil
	}
	spare := p.spares.newPrepared(p.base)
	return true, w.Store.With(ctx, spare.lock(), func() error { return p.conclude(ctx, spare, p.build(ctx, spare)) })
}

func (p preparer) mayStay(spare *preparedSpare) bool {
	isExpired := time.Since(spare.CreatedAt) > max(time.Duration(p.Settings.Trash.Keep), time.Hour)
	return !isExpired && p.spares.affords(0, 0) && p.spares.isFit(spare, p.recipe, true)
}

func (p preparer) attempt() string {
	return disk.TextDigest(fmt.Sprint(p.base, p.Settings.Hooks.Prepare, p.Settings.Pool, provision.SetupDigest(p.Workspace)))
}

func (p preparer) failedBefore() bool {
	failure := LastPrepareFailure(p.Workspace)
	return failure != nil && failure.Attempt == p.attempt() && time.Since(failure.At) < 24*time.Hour
}

// conclude ends an attempt to prepare a spare. If the attempt failed, it drops the spare and records the cause.
func (p preparer) conclude(ctx context.Context, spare *preparedSpare, cause error) error {
	if cause == nil && !p.spares.affords(0, 0) {
		cause = fmt.Errorf("a spare takes %s, which pool.max-size or the free space does not allow", humanize.Bytes(uint64(spare.Size)))
	}
	if cause == nil {
		return failures(p.Workspace).Delete(failureKey)
	}
	err := errors.Join(p.spares.dropPrepared(spare), store.EmptyJunk(p.Root()))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(err, failures(p.Workspace).Put(failureKey, &PrepareFailure{Attempt: p.attempt(), Reason: cause.Error(), At: store.Now()}))
}

// followBase moves a spare to the base, and runs prepare again if an input has changed.
// It reports whether it has run the hook or dropped the spare, after which the caller starts a new step.
func (p preparer) followBase(ctx context.Context, spare *preparedSpare) (ran bool, err error) {
	planned, err := p.spares.planProvisioned(ctx, spare.Commit, p.base, spare.Dirs)
	if err != nil {
		return true, p.spares.dropPrepared(spare)
	}
	prepared := &store.Prepared{Commands: spare.Commands, Copies: spare.Copies}
	provision.NoteChanged(p.Workspace, prepared, planned.changed)
	var originals []store.Copy
	for _, copied := range spare.Copies {
		digest, _ := disk.Digest(filepath.Join(p.Main, copied.Path)) // a file that is gone counts as changed
		originals = append(originals, store.Copy{Path: copied.Path, Digest: digest})
	}
	needsPrepare := provision.NeedsPrepare(p.Workspace, prepared, originals)
	if !needsPrepare && spare.Commit == p.base || needsPrepare && p.failedBefore() {
		return false, nil
	}
	if err := p.advance(ctx, spare, planned, needsPrepare); err != nil || needsPrepare {
		return true, p.conclude(ctx, spare, err)
	}
	return false, nil
}
