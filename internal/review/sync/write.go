package sync

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// step is the writing of one plan. It is on record from before the first file until the branch has moved.
type step struct {
	store.Format
	plan
	Name   string `json:"name"`
	Top    string `json:"top"`
	GitDir string `json:"gitDir"`
	Reason string `json:"reason"`
	// FilesDone is the point of no return.
	FilesDone bool `json:"filesDone"`
}

const stepKey = "sync"

func steps(s store.Store) store.Table[step, *step] { return store.Open[step](s, "") }

// newIndex is where the worktree's next index waits.
func newIndex(s store.Store) string { return s.Path("sync.index") }

func (s *syncing) write(ctx context.Context, p plan) error {
	if err := gitdir.CheckIndexFree(s.wt.GitDir, s.wt.Path); err != nil {
		return err
	}
	files, err := s.work.Stage(ctx, s.temp, s.changes)
	if err != nil {
		return err
	}
	files = files.Writer(s.GitConfig)
	if err := files.RefreshIndex(ctx); err != nil {
		return err
	}
	if err := s.buildIndex(ctx, p.To.Staged); err != nil {
		return err
	}
	record := &step{plan: p, Name: s.wt.Name, Top: s.wt.Path, GitDir: s.wt.GitDir, Reason: "sync " + s.result.Target + ": " + string(p.outcome)}
	if p.To.Head == s.tip {
		record.Reason = "reset: sync with " + s.result.Target
	}
	if err := steps(s.Store).Put(stepKey, record); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	advance := files.Shielded().Advance
	if s.writesBeyondCone() {
		advance = files.Shielded().AdvanceBeyondCone
	}
	// This fails rather than overwrite a file that has been edited since it was read.
	err = advance(ctx, p.From.Files, p.To.Files)
	if err == nil {
		record.FilesDone = true
		err = steps(s.Store).Put(stepKey, record)
		record.FilesDone = err == nil
	}
	return errors.Join(err, record.finish(ctx, s.Location))
}

// writesBeyondCone is needed because the uncommitted files are staged in the index that git advances.
// It would take those outside the cone for unchanged, and remove them.
func (s *syncing) writesBeyondCone() bool {
	return gitdir.IsSparse(s.wt.GitDir) && len(s.changes.Files()) > 0
}

// buildIndex keeps the marks of the present index, and the paths of git add -N.
func (s *syncing) buildIndex(ctx context.Context, staged string) error {
	_, intended, changesErr := s.work.IndexChanges(ctx, s.work.Head.Commit)
	marks, marksErr := s.work.Marks(ctx)
	if err := errors.Join(changesErr, marksErr, disk.Remove(newIndex(s.Store)+".lock"), gitdir.CopyIndex(ctx, s.wt.GitDir, newIndex(s.Store))); err != nil {
		return err
	}
	g := s.wt.Git().Writer(s.GitConfig).WithIndex(newIndex(s.Store))
	if err := g.ReadTree(ctx, staged); err != nil {
		return err
	}
	kept, err := g.Tracked(ctx, slices.Concat(marks.AssumeUnchanged, marks.SkipWorktree))
	isGone := func(path string) bool { return !slices.Contains(kept, path) }
	intended = slices.DeleteFunc(intended, func(path string) bool { return !disk.Exists(filepath.Join(s.wt.Path, path)) })
	return errors.Join(err, g.AddIntended(ctx, intended),
		g.SetMarks(ctx, slices.DeleteFunc(marks.AssumeUnchanged, isGone), slices.DeleteFunc(marks.SkipWorktree, isGone), true))
}

// finish completes the step if its files are all written, and otherwise takes back those that are.
func (t *step) finish(ctx context.Context, loc *workspace.Location) error {
	var err error
	head, _ := loc.HeadIn(ctx, t.GitDir)
	switch own, _ := gitdir.Of(t.Top); {
	case own != t.GitDir || head.Commit != t.From.Head: // it is done, or someone has gone on to other work
	case t.FilesDone:
		err = t.complete(ctx, loc)
	default:
		err = t.undo(ctx, loc)
	}
	if err != nil {
		return fault.New(fault.Failed, "%s is half synced: %w", t.Name, err).
			Try("fix the cause, and the next command tries again; or delete %s, and run 'git agent-wt rewind %s'", steps(loc.Store).File(stepKey), t.Name)
	}
	return errors.Join(steps(loc.Store).Delete(stepKey), disk.Remove(newIndex(loc.Store)))
}

func (t *step) complete(ctx context.Context, loc *workspace.Location) error {
	g := gitcmd.Checkout(t.Top, t.GitDir).Shielded().WithoutHooks()
	if err := gitdir.ReplaceIndex(ctx, t.GitDir, newIndex(loc.Store)); err != nil {
		return err
	}
	if err := g.ReapplyCone(ctx); err != nil {
		return err
	}
	if err := g.MoveRef(ctx, "HEAD", t.From.Head, t.To.Head, t.Reason); err != nil {
		return err
	}
	_ = g.RefreshIndex(ctx) // the next git status would do it too
	return nil
}

func (t *step) undo(ctx context.Context, loc *workspace.Location) error {
	g := gitcmd.Checkout(t.Top, t.GitDir).Shielded().WithoutHooks().WithIndex(newIndex(loc.Store))
	incoming, err := g.DiffTrees(ctx, t.From.Files, t.To.Files)
	if err != nil {
		return err
	}
	if err := errors.Join(disk.Remove(newIndex(loc.Store)+".lock"), g.ReadTree(ctx, t.From.Files)); err != nil {
		return err
	}
	return capture.UndoWrites(ctx, loc, g, incoming)
}

// RecoverOrWarn finishes or undoes a sync that was killed. It does not wait for one that is running.
func RecoverOrWarn(ctx context.Context, loc *workspace.Location) {
	if !disk.Exists(steps(loc.Store).File(stepKey)) {
		return
	}
	unlock, err := loc.Store.TryLock(store.SyncLock)
	if unlock != nil {
		defer unlock()
		err = recoverLocked(ctx, loc)
	}
	if err != nil {
		loc.Warn("%v; %s", err, fault.From(err).Hint)
	}
}

func recoverLocked(ctx context.Context, loc *workspace.Location) error {
	record, err := steps(loc.Store).Get(stepKey)
	if record == nil {
		return err
	}
	gitdir.RemoveStaleLocks(record.GitDir, disk.ModTime(steps(loc.Store).File(stepKey)), true)
	if err := record.finish(context.WithoutCancel(ctx), loc); err != nil {
		return err
	}
	if record.FilesDone {
		loc.Note("an interrupted sync of %s is complete", record.Name)
	} else {
		loc.Note("an interrupted sync of %s is undone; sync again", record.Name)
	}
	return nil
}
