package edit

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// fastForward is the journal of the one step that changes the user's own checkout. It is on record from before
// git starts until it is finished. Git advances the real index, since a copy would drop what the user stages meanwhile.
type fastForward struct {
	store.Format
	Top    string `json:"top"`
	GitDir string `json:"gitDir"`
	Branch string `json:"branch"`
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
	// ReflogLength is the number of entries that the branch's reflog had before.
	ReflogLength int `json:"reflogLength"`
	// IsUndoing says that some files may be the old ones again, whatever the index has.
	IsUndoing bool `json:"undoing,omitempty"`
}

const fastForwardKey = "fast-forward"

func fastForwards(s store.Store) store.Table[fastForward, *fastForward] {
	return store.Open[fastForward](s, "")
}

// RecoverFastForward completes a merge that was killed, or takes back what it wrote. The caller holds the merge lock.
func RecoverFastForward(ctx context.Context, loc *workspace.Location) error {
	step, err := fastForwards(loc.Store).Get(fastForwardKey)
	if step == nil {
		return err
	}
	gitdir.RemoveStaleLocks(step.GitDir, disk.ModTime(fastForwards(loc.Store).File(fastForwardKey)), true)
	if gitdir.IndexLocked(step.GitDir) {
		return fault.New(fault.Busy, "a merge into %s was interrupted, and another git has locked the index in %s", step.Branch, step.Top).
			Try("run the command again; if no git is running, delete index.lock in %s", step.GitDir)
	}
	moved, err := step.finish(context.WithoutCancel(ctx), loc)
	if err == nil && moved {
		loc.Note("an interrupted merge into %s is complete", step.Branch)
	} else if err == nil {
		loc.Note("an interrupted merge did not reach %s; merge again", step.Branch)
	}
	return err
}

// run does the work of git merge --ff-only. It does not use that command, which reads the index before it locks it,
// and so can drop what is staged in between.
func (f fastForward) run(ctx context.Context, loc *workspace.Location) error {
	g := gitcmd.Checkout(f.Top, f.GitDir).Unpinned().Shielded()
	if err := g.WithoutHooks().SetRef(ctx, "ORIG_HEAD", f.From, f.Reason); err != nil {
		return err
	}
	if err := g.Advance(ctx, f.From, f.To); err != nil {
		// A file that was only touched stops it too, but a refresh looks at the whole tree.
		if refreshErr := g.RefreshIndex(ctx); refreshErr != nil {
			return err
		}
		switch againErr := g.Advance(ctx, f.From, f.To); {
		case againErr == nil:
		case gitcmd.StoppedAtEdit(err): // only the second try can have written
			return againErr
		default:
			return err
		}
	}
	if head, err := loc.HeadIn(ctx, f.GitDir); err != nil || head.Branch != f.Branch {
		return err
	}
	return f.moveRef(ctx, g)
}

func (f fastForward) moveRef(ctx context.Context, g gitcmd.Git) error {
	return g.MoveRef(ctx, "refs/heads/"+f.Branch, f.From, f.To, f.Reason+gitdir.LandedMark)
}

// finish reports whether the branch got the new commit, and forgets the step unless it fails.
func (f fastForward) finish(ctx context.Context, loc *workspace.Location) (moved bool, err error) {
	moved = f.hasMoved(ctx, loc.Git())
	if own, _ := gitdir.Of(f.Top); !moved && own == f.GitDir {
		moved, err = f.completeOrUndo(ctx, loc)
	}
	if err != nil {
		return moved, fault.New(fault.Failed, "%s still has part of a merge into %s: %w", f.Top, f.Branch, err).
			Try("fix the cause, and the next command tries again; to leave the files as they are, delete %s", fastForwards(loc.Store).File(fastForwardKey))
	}
	return moved, fastForwards(loc.Store).Delete(fastForwardKey)
}

// completeOrUndo relies on the order: the files, then the index, then the branch.
func (f fastForward) completeOrUndo(ctx context.Context, loc *workspace.Location) (moved bool, err error) {
	g := gitcmd.Checkout(f.Top, f.GitDir).Shielded()
	if existing, err := g.ExistingCommits(ctx, []string{f.From, f.To}); len(existing) < 2 { // git gc has run since
		return false, err
	}
	operation, operationErr := capture.Checkout{Git: g}.PausedOperation(ctx)
	unmerged, unmergedErr := g.Unmerged(ctx)
	if err := errors.Join(operationErr, unmergedErr); err != nil || operation != "" || len(unmerged) > 0 { // the user has gone on to other work
		return false, err
	}
	incoming, diffErr := g.DiffTrees(ctx, f.From, f.To)
	sinceFrom, stagedErr := g.ReadOnly().Staged(ctx, f.From)
	head, headErr := loc.HeadIn(ctx, f.GitDir)
	if err := errors.Join(diffErr, stagedErr, headErr); err != nil {
		return false, err
	}
	staged := map[string]gitcmd.Entry{}
	for _, one := range sinceFrom {
		staged[one.Path] = one.Entry
	}
	indexIsNew := len(incoming) > 0 && !slices.ContainsFunc(incoming, func(one gitcmd.Difference) bool { return staged[one.Path] != one.Entry })
	if indexIsNew && !f.IsUndoing && head == (gitdir.Head{Branch: f.Branch, Commit: f.From}) {
		if err := f.moveRef(ctx, g); err == nil {
			return true, nil
		}
	}
	// A reference-transaction hook refuses, the disk is full, or the user has moved HEAD meanwhile.
	if indexIsNew && !f.hasCommitted(ctx, g, head.Commit, incoming) {
		f.IsUndoing = true
		if err := fastForwards(loc.Store).Put(fastForwardKey, &f); err != nil {
			return false, err
		}
		return false, f.unstage(ctx, g.WithoutHooks(), incoming)
	}
	// What the user has staged or committed since is theirs.
	incoming = slices.DeleteFunc(incoming, func(one gitcmd.Difference) bool {
		_, changed := staged[one.Path]
		return changed
	})
	return false, undoWrites(ctx, g, incoming)
}

// hasCommitted reports whether the user's HEAD has changed an incoming file since. It is true in doubt.
func (f fastForward) hasCommitted(ctx context.Context, g gitcmd.Git, head string, incoming []gitcmd.Difference) bool {
	committed, err := g.DiffTrees(ctx, f.From, head)
	return err != nil || slices.ContainsFunc(gitcmd.Paths(incoming), lists.NewPaths(gitcmd.Paths(committed)).Meets)
}

// unstage takes back a fast-forward that has reached the index. It overwrites no edit.
func (f fastForward) unstage(ctx context.Context, g gitcmd.Git, incoming []gitcmd.Difference) error {
	if err := g.Advance(ctx, f.To, f.From); err == nil {
		return nil
	}
	// One edited file stops that for all of them.
	entries := make([]gitcmd.Entry, len(incoming))
	for i, one := range incoming {
		entries[i] = one.Old()
	}
	if err := g.SetEntries(ctx, entries); err != nil {
		return err
	}
	return undoWrites(ctx, g, incoming)
}

// hasMoved also reads the reflog, since the user may have reset the branch after git moved it.
// Only a later entry proves the move: git writes an entry before it moves the branch.
func (f fastForward) hasMoved(ctx context.Context, g gitcmd.Git) bool {
	ref := "refs/heads/" + f.Branch
	if contains, _ := g.Contains(ctx, f.To, ref); contains { // the branch may have been deleted since
		return true
	}
	log, _ := g.Reflog(ctx, ref)
	since := log[min(f.ReflogLength, len(log)):]
	return slices.ContainsFunc(since, func(entry gitdir.ReflogEntry) bool { return entry.From == f.To })
}
