package edit

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// recoverRewind finishes a rewind that has begun to write, if nobody has worked in the worktree since.
func (j *journal) recoverRewind(ctx context.Context, loc *workspace.Location) (finished bool, err error) {
	if j.Undo == "" {
		return false, j.end(loc.Store)
	}
	if !j.Rewind.IsOvertaken {
		err = j.finishRewind(ctx, loc)
	}
	switch {
	case j.Rewind.IsOvertaken:
		return false, j.overtaken()
	case err != nil && fault.From(err).Hint == "":
		return false, j.stuck(loc.Store, err)
	}
	return err == nil, errors.Join(err, gitdir.UnlockIndex(j.GitDir))
}

func (j *journal) overtaken() error {
	return fault.New(fault.Damaged, "a rewind of %s was interrupted, and the worktree has changed since", j.Name).
		Try("'git agent-wt rewind %s --to %s' goes back to before that rewind; 'git agent-wt doctor --fix' leaves the files as they are", j.Name, j.Undo)
}

func (j *journal) finishRewind(ctx context.Context, loc *workspace.Location) error {
	w, err := loc.Load(ctx)
	if err != nil {
		return err
	}
	wt, err := w.Find(ctx, j.Name)
	if err != nil {
		return err
	}
	e := &Edit{Worktree: wt, w: w, command: Rewind}
	lock, err := gitdir.LockIndex(j.GitDir, j.Top)
	if err != nil {
		return err
	}
	present, err := SavePresent(ctx, w, wt)
	if err != nil {
		return err
	}
	first, err := e.planMove(ctx, present, j.Rewind.Destination)
	if err != nil {
		return err
	}
	rest, err := e.planRewind(ctx, lock, j.Rewind.Destination, first.Files())
	if err != nil {
		return err
	}
	defer rest.Discard()
	if j.Rewind.IsOvertaken, err = e.hasOtherWork(ctx, j, rest); err != nil {
		return err
	}
	if j.Rewind.IsOvertaken {
		_ = j.save(w.Store) // without it, the next command only has to look again
		return gitdir.UnlockIndex(j.GitDir)
	}
	return e.applyRewind(ctx, j, lock, rest.Move)
}

// hasOtherWork reports whether finishing a rewind would overwrite new work. A file or HEAD counts as new work if it
// matches neither the state before the rewind nor the checkpoint.
func (e *Edit) hasOtherWork(ctx context.Context, j *journal, rest Rewound) (bool, error) {
	own := checkpoint.Of(e.w, j.Name)
	before, err := own.Find(j.Undo)
	if err != nil {
		return false, err
	}
	back, err := own.PlanMove(ctx, e.Worktree, rest.Before, before, j.Rewind.Paths)
	if err != nil {
		return false, err
	}
	differsFromBefore := lists.Set(back.Files())
	hasOtherFile := slices.ContainsFunc(rest.Files(), func(path string) bool { return differsFromBefore[path] })
	return hasOtherFile || rest.MovesHead() && back.MovesHead(), nil
}
