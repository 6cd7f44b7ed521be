package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// Destination is the checkpoint that a rewind puts back.
type Destination struct {
	// Log is the name whose checkpoint it is. For rewind --as, that is not the name of the worktree that gets it.
	Log    string `json:"log"`
	Number int    `json:"number"`
	// Paths, if there are any, limit the rewind.
	Paths []string `json:"paths,omitempty"`
}

// rewinding is a rewind as its journal has it. It has written nothing until the journal has its Undo.
type rewinding struct {
	Destination
	// IsOvertaken says that someone has worked on after the kill, so that only the user can choose how it ends.
	IsOvertaken bool `json:"overtaken,omitempty"`
}

// Rewound is what Rewind has done.
type Rewound struct {
	*checkpoint.Move
	// Before is the checkpoint that undoes it.
	Before *checkpoint.Record
}

// SavePresent takes the checkpoint from which a rewind is planned.
func SavePresent(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (*checkpoint.Record, error) {
	return savePresent(ctx, w, wt, nil)
}

func savePresent(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, also []string) (*checkpoint.Record, error) {
	present, err := checkpoint.Take(ctx, w, wt, checkpoint.Options{Reason: checkpoint.BeforeRewind, Also: also})
	if err != nil {
		return nil, fmt.Errorf("nothing was rewound, since the present state could not be saved: %w", err)
	}
	return present, nil
}

// Rewind puts a checkpoint back. files are those that a first plan has found to differ.
// It takes a checkpoint first, and changes only the files saved in it. One that is edited meanwhile stays.
func (e *Edit) Rewind(ctx context.Context, to Destination, files []string) (Rewound, error) {
	s := e.w.Store
	if e.unfinished != nil && len(to.Paths) > 0 {
		return Rewound{}, e.unfinished
	}
	if e.unfinished != nil {
		if err := endJournal(s, e.Worktree.Key(), e.Worktree.GitDir); err != nil {
			return Rewound{}, err
		}
	}
	j := e.newJournal()
	j.Rewind = &rewinding{Destination: to}
	lock, err := j.begin(s)
	if err != nil {
		return Rewound{}, err
	}
	rewound, err := e.planRewind(ctx, lock, to, files)
	if err != nil {
		return rewound, errors.Join(err, j.end(s))
	}
	defer rewound.Discard()
	if err := e.expect(rewound.Files()); err != nil {
		return rewound, errors.Join(err, j.end(s))
	}
	if err := e.checkNotAtWork(ctx); err != nil { // an idle agent may have woken since Begin
		return rewound, errors.Join(err, j.end(s))
	}
	j.Undo = rewound.Before.ID()
	if err := j.save(s); err != nil {
		return rewound, errors.Join(err, j.end(s))
	}
	return rewound, e.applyRewind(context.WithoutCancel(ctx), j, lock, rewound.Move)
}

// planRewind saves what is in the way, and writes the checkpoint's files aside. It changes nothing in the worktree.
func (e *Edit) planRewind(ctx context.Context, lock gitdir.IndexLock, to Destination, files []string) (rewound Rewound, err error) {
	wt := e.Worktree
	if err := settleLinks(wt.Path, wt.GitDir); err != nil { // they belong to the present
		return rewound, err
	}
	seen := lookAt(wt.Path, files)
	// A file that is ignored by now may stand where the checkpoint has one.
	inTheWay := slices.Concat(files, lists.NewPaths(files).Parents())
	if rewound.Before, err = savePresent(ctx, e.w, wt, inTheWay); err != nil {
		return rewound, err
	}
	head, err := e.w.HeadIn(ctx, wt.GitDir)
	if err != nil {
		return rewound, err
	}
	if rewound.Move, err = e.planMove(ctx, rewound.Before, to); err != nil {
		return rewound, err
	}
	removed, err := rewound.Removed(ctx)
	if err != nil {
		return rewound, err
	}
	if provision.DependsOn(e.w, wt.Prepared, provision.ChangesIn(wt.Path, rewound.Files(), removed)) {
		if err := e.outdatePrepare(); err != nil {
			return rewound, err
		}
	}
	if err := rewound.WriteAside(ctx, lock); err != nil {
		return rewound, err
	}
	if now, err := e.w.HeadIn(ctx, wt.GitDir); err != nil || now != head {
		rewound.Discard()
		return rewound, cmp.Or(err, e.changedMeanwhile())
	}
	rewound.Leave(seen.changed(wt.Path, rewound.Files()))
	return rewound, nil
}

func (e *Edit) planMove(ctx context.Context, present *checkpoint.Record, to Destination) (*checkpoint.Move, error) {
	log := checkpoint.Of(e.w, to.Log)
	target, err := log.Find(strconv.Itoa(to.Number))
	if err != nil {
		return nil, err
	}
	return log.PlanMove(ctx, e.Worktree, present, target, to.Paths)
}

func (e *Edit) applyRewind(ctx context.Context, j *journal, lock gitdir.IndexLock, move *checkpoint.Move) error {
	if err := move.Apply(ctx, lock); err != nil {
		return j.stuck(e.w.Store, err)
	}
	if err := gitdir.UnlockIndex(j.GitDir); err != nil {
		return err
	}
	if copies := move.Copies(); !slices.Equal(copies, e.Worktree.Copies) {
		e.Worktree.Copies = copies
		if err := e.w.Save(e.Worktree.Record); err != nil {
			return j.stuck(e.w.Store, err)
		}
	}
	if err := j.git().ReapplyCone(ctx); err != nil {
		return j.stuck(e.w.Store, err)
	}
	// This checkpoint lets the next rewind step further back.
	after := checkpoint.Options{Reason: checkpoint.AfterRewind}
	if to := j.Rewind; to.Log == j.Name {
		after.RewoundTo, after.RewoundPaths = to.Number, to.Paths
	}
	if _, err := checkpoint.Take(ctx, e.w, e.Worktree, after); err != nil {
		e.w.Warn("%v", err)
	}
	return j.end(e.w.Store)
}
