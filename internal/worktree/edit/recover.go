package edit

import (
	"context"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Unfinished is an edit that was killed, and that could be neither finished nor undone.
type Unfinished struct {
	// Name is the worktree's, or that of the command if its record names none.
	Name    string
	Problem *fault.Error
	// abandon is nil while a later try could still succeed.
	abandon func() error
}

// CanAbandon reports whether no later try can succeed, as when the journal is damaged.
func (u Unfinished) CanAbandon() bool { return u.abandon != nil }

// Abandon forgets such an edit, and leaves the files as they are.
func (u Unfinished) Abandon() error { return u.abandon() }

// Recover finishes or undoes each edit that was killed, and returns those for which it could do neither.
// It waits for no edit that is running. With nothing to do, it costs four system calls.
func Recover(ctx context.Context, loc *workspace.Location) (left []Unfinished) {
	if !loc.InGit() {
		return nil
	}
	s := loc.Store
	report := func(name string, err error, abandon func() error) {
		if err == nil {
			return
		}
		if !fault.Is(err, fault.Damaged) {
			abandon = nil
		}
		left = append(left, Unfinished{Name: name, Problem: fault.From(err), abandon: abandon})
	}
	if disk.Exists(fastForwards(s).File(fastForwardKey)) {
		err := s.IfFree(store.MergeLock, func() error { return RecoverFastForward(ctx, loc) })
		report("merge", err, func() error {
			return s.With(ctx, store.MergeLock, func() error { return fastForwards(s).Delete(fastForwardKey) })
		})
	}
	if disk.Exists(oldSyncs(s).File(oldSyncKey)) {
		err := s.IfFree(store.SyncLock, func() error { return migrateOldSync(ctx, loc) })
		report("sync", err, func() error { return s.With(ctx, store.SyncLock, func() error { return deleteOldSync(s) }) })
	}
	keys, err := journals(s).Keys()
	report("edits", err, nil)
	for _, key := range keys {
		err := s.IfFree(store.NameLock(key), func() error { return recoverJournal(ctx, loc, key) })
		report(key, err, func() error {
			return s.With(ctx, store.NameLock(key), func() error { return abandonJournal(loc, key) })
		})
	}
	ids, err := pauses(s).Keys()
	report("sync", err, nil)
	for _, id := range ids {
		report("sync", recoverPause(ctx, loc, id), func() error { return pauses(s).Delete(id) })
	}
	return left
}

// recoverJournal settles the journal of one worktree, if it has one. The caller holds the name's lock.
func recoverJournal(ctx context.Context, loc *workspace.Location, key string) error {
	j, err := journals(loc.Store).Get(key)
	isIncomplete := j != nil && (j.key() != key || (j.Advance == nil) == (j.Rewind == nil))
	if isIncomplete || fault.Is(err, fault.Damaged) {
		return fault.New(fault.Damaged, "a change to the files of %s was interrupted, and its record is corrupt", key).
			Try("see 'git status' there; 'git agent-wt doctor --fix' leaves the files as they are, and 'git agent-wt checkpoint --list %s' has the state from before", key)
	}
	if j == nil {
		return err
	}
	if j.isForAnotherTree() {
		return j.end(loc.Store)
	}
	if err := gitdir.UnlockIndex(j.GitDir); err != nil {
		return err
	}
	gitdir.RemoveStaleLocks(j.GitDir, disk.ModTime(journals(loc.Store).File(key)), true)
	settle := j.recoverAdvance
	if j.Rewind != nil {
		settle = j.recoverRewind
	}
	switch finished, err := settle(context.WithoutCancel(ctx), loc); {
	case err != nil:
		return err
	case finished:
		loc.Note("an interrupted %s of %s is complete", j.Command, j.Name)
		if j.Advance != nil {
			j.warnOfSubmodules(ctx, loc)
		}
	case j.Command == Result:
		loc.Note("an interrupted %s of %s is undone", j.Command, j.Name)
	default:
		loc.Note("an interrupted %s of %s is undone; %[1]s again", j.Command, j.Name)
	}
	return nil
}

// warnOfSubmodules names the submodules that a recovered step has not moved, since someone may have worked in them after the kill.
func (j *journal) warnOfSubmodules(ctx context.Context, loc *workspace.Location) {
	incoming, err := j.git().DiffTrees(ctx, j.Advance.From.Head, j.Advance.To.Head)
	if err != nil {
		loc.Warn("the submodules of %s could not be checked: %v", j.Name, err)
	}
	for _, one := range incoming {
		if one.IsSubmodule() && disk.Exists(filepath.Join(j.Top, one.Path, ".git")) {
			loc.Warn("the submodule %s of %s is still at its old commit; run 'git submodule update' there", one.Path, j.Name)
		}
	}
}

func abandonJournal(loc *workspace.Location, key string) error {
	record, err := loc.Store.Worktrees().Get(key)
	if err != nil {
		return err
	}
	gitDir := ""
	if record != nil {
		gitDir = loc.Check(record).GitDir
	}
	return endJournal(loc.Store, key, gitDir)
}
