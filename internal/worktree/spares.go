package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// PrepareFailure is why there is no prepared spare. It is not tried again until the settings or the base change, or a day has passed.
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

// PrepareLog has what prepare last printed in a spare.
func PrepareLog(w *workspace.Workspace) string { return w.Store.Path("prepare.log") }

// PrepareSpares keeps the prepared spares at the base, and makes as many as the pool has room for.
// With insist, it waits for another process that is doing so, and tries again after a failure.
func PrepareSpares(ctx context.Context, w *workspace.Workspace, insist bool) error {
	if len(w.Settings.Hooks.Prepare) == 0 && len(pool.Of(w).AllPrepared()) == 0 {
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
	spares pool.Pool
	recipe *checkout.Recipe
	base   string
}

// prepareStep drops what is unfit, and runs the hook once at most. It reports whether it has.
func prepareStep(ctx context.Context, w *workspace.Workspace) (ran bool, err error) {
	p := preparer{Workspace: w, spares: pool.Of(w), recipe: w.Recipe(w.Settings.Setup.Sparse)}
	room := 0
	if len(w.Settings.Hooks.Prepare) > 0 && len(w.Settings.Hooks.Create) == 0 && p.recipe != nil {
		if p.base, err = branch.TrustedBase(ctx, w); err != nil {
			return false, err
		}
		if p.base != "" {
			room = p.spares.Capacity()
		}
	}
	p.dropDanglingLinks()
	var lastSize int64
	for _, listed := range p.spares.AllPrepared() {
		err = w.Store.With(ctx, listed.Lock(), func() (err error) {
			spare := p.spares.Reread(listed)
			if spare == nil || room == 0 || !p.mayStay(spare) {
				return p.spares.DropPrepared(listed)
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
	if room == 0 || p.failedBefore() || !p.spares.Affords(lastSize, lastSize) {
		return false, nil
	}
	spare := p.spares.NewPrepared(p.base)
	return true, w.Store.With(ctx, spare.Lock(), func() error { return p.conclude(ctx, spare, p.build(ctx, spare)) })
}

func (p preparer) mayStay(spare *pool.Prepared) bool {
	isExpired := time.Since(spare.CreatedAt) > max(time.Duration(p.Settings.Trash.Keep), time.Hour)
	return !isExpired && p.spares.Affords(0, 0) && p.spares.IsFit(spare, p.recipe, true)
}

func (p preparer) attempt() string {
	return disk.TextDigest(fmt.Sprint(p.base, p.Settings.Hooks.Prepare, p.Settings.Pool, p.spares.SetupDigest()))
}

func (p preparer) failedBefore() bool {
	failure := LastPrepareFailure(p.Workspace)
	return failure != nil && failure.Attempt == p.attempt() && time.Since(failure.At) < 24*time.Hour
}

// conclude drops a spare that could not be made, and remembers why.
func (p preparer) conclude(ctx context.Context, spare *pool.Prepared, cause error) error {
	if cause == nil && !p.spares.Affords(0, 0) {
		cause = fmt.Errorf("a spare takes %s, which pool.max-size or the free space does not allow", humanize.Bytes(uint64(spare.Size)))
	}
	if cause == nil {
		return failures(p.Workspace).Delete(failureKey)
	}
	err := errors.Join(p.spares.DropPrepared(spare), store.EmptyJunk(p.Root()))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(err, failures(p.Workspace).Put(failureKey, &PrepareFailure{Attempt: p.attempt(), Reason: cause.Error(), At: store.Now()}))
}

func (p preparer) followBase(ctx context.Context, spare *pool.Prepared) (ran bool, err error) {
	changed, err := p.spares.ChangesTo(ctx, spare, p.base)
	if err != nil {
		return true, p.spares.DropPrepared(spare)
	}
	record := p.checkoutOf(spare).record(p.base)
	record.Prepared = &store.Prepared{Commands: spare.Commands, Copies: spare.Copies}
	for _, copied := range spare.Copies {
		digest, _ := disk.Digest(filepath.Join(p.Main, copied.Path)) // one that is gone differs
		record.Copies = append(record.Copies, store.Copy{Path: copied.Path, Digest: digest})
	}
	NoteChanged(p.Workspace, record, changed)
	ran = NeedsPrepare(p.Workspace, record)
	if !ran && spare.Commit == p.base || ran && p.failedBefore() {
		return false, nil
	}
	if err := p.advance(ctx, spare, ran); err != nil || ran {
		return true, p.conclude(ctx, spare, err)
	}
	return false, nil
}

// dropDanglingLinks deletes what a killed claim or a deleted worktree left of its spare's name.
func (p preparer) dropDanglingLinks() {
	entries, _ := os.ReadDir(p.Root())
	for _, entry := range entries {
		link := filepath.Join(p.Root(), entry.Name())
		if entry.Type() == fs.ModeSymlink && strings.HasPrefix(entry.Name(), pool.PreparedPrefix) && !disk.IsDir(link) {
			_ = os.Remove(link) // it leads nowhere
		}
	}
}
