// Package rewind puts a checkpoint back into its worktree, and first brings that back if it is gone.
//
// It takes a checkpoint first, and changes only the files saved in it.
package rewind

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

// Options are the flags of rewind.
type Options struct {
	To, As string
	// Paths are absolute, or relative to Subdir of the worktree.
	Paths  []string
	Subdir string
}

// Rewound is the result of rewind.
type Rewound struct {
	Name string                `json:"name"`
	Path string                `json:"path"`
	To   checkpoint.Checkpoint `json:"to"`
	// Undo is the checkpoint of the state before.
	Undo string `json:"undo"`
	// Files were written or deleted. Skipped differ, and were left as they are.
	Files   []string `json:"files"`
	Skipped []string `json:"skipped"`
	// BeforeLoss is an earlier checkpoint after which work disappeared.
	BeforeLoss *string `json:"beforeLoss"`
	// Created is whether the worktree had to be made or restored.
	Created bool `json:"created"`
}

type rewinding struct {
	*workspace.Workspace
	Options
	log checkpoint.Log
	// records are the log's as the command began, newest first.
	records []*checkpoint.Record
	target  *checkpoint.Record
}

// Rewind rewinds the worktree that an argument means.
func Rewind(ctx context.Context, w *workspace.Workspace, argument string, options Options) (*Rewound, error) {
	name, err := checkpoint.NameOf(ctx, w, argument)
	if err != nil {
		return nil, err
	}
	r := &rewinding{Workspace: w, Options: options, log: checkpoint.Of(w, name)}
	if r.records, err = r.log.All(); err != nil {
		return nil, err
	}
	if len(r.records) == 0 {
		return nil, fault.New(fault.NotFound, "%s has no checkpoints", name).Try("tasks take them, and so does 'git agent-wt checkpoint %s'", name)
	}
	if r.Paths, err = fromTop(ctx, w, name, options); err != nil {
		return nil, err
	}
	if options.To != "" {
		if r.target, err = r.log.Find(options.To); err != nil {
			return nil, err
		}
	}
	wt, created, err := r.open(ctx, name)
	if err != nil {
		return nil, err
	}
	e, err := edit.Begin(ctx, w, wt, edit.Request{Command: edit.Rewind})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	result, err := r.rewind(ctx, e, name)
	if err != nil {
		return nil, err
	}
	result.Created = created
	return result, e.Done(ctx)
}

// rewind chooses a checkpoint of that name if the user has named none, and puts it back.
func (r *rewinding) rewind(ctx context.Context, e *edit.Edit, name string) (*Rewound, error) {
	wt := e.Worktree
	present, err := edit.SavePresent(ctx, r.Workspace, wt)
	if err != nil {
		return nil, err
	}
	if r.target == nil {
		if r.target, err = r.newestThatDiffers(ctx, wt, present); err != nil {
			return nil, err
		}
	}
	if r.target.Untrusted && !wt.Untrusted && r.target.WorktreeID != wt.ID {
		return nil, fault.New(fault.Untrusted, "the checkpoint %s has a pull request's code, and %s has been set up", r.target.ID(), wt.Name).Try("put it in a worktree of its own with --as NEW")
	}
	move, err := r.log.PlanMove(ctx, wt, present, r.target, r.Paths)
	if err != nil {
		return nil, err
	}
	if err := r.checkPaths(wt, move); err != nil {
		return nil, err
	}
	done, err := e.Rewind(ctx, edit.Destination{Log: name, Number: r.target.Number, Paths: r.Paths}, move.Files())
	if err != nil {
		return nil, err
	}
	if len(r.Paths) == 0 && r.As == "" && done.Before.Head != r.target.Head {
		r.noteCommitsTakenBack(ctx, done.Before)
		r.warnOfSubmodules(ctx, wt, done.Before)
	}
	if len(r.Paths) == 0 && r.As == "" {
		r.noteBranchTakenBack(ctx, wt, done.Before)
	}
	return &Rewound{
		Name: wt.Name, Path: wt.Path, To: r.target.Describe(), Undo: done.Before.ID(), BeforeLoss: r.beforeLoss(),
		Files: phrase.List(lists.Except(done.Files(), done.Left)), Skipped: phrase.List(done.Left),
	}, nil
}

func (r *rewinding) noteCommitsTakenBack(ctx context.Context, present *checkpoint.Record) {
	if count, _ := r.Git().CountCommits(ctx, present.Head, r.target.Head); count > 0 {
		r.Note("this takes back %s, which the checkpoint %s keeps", phrase.Count(count, "commit"), present.ID())
	}
}

// noteBranchTakenBack counts the commits that the worktree's own branch has lost while HEAD was elsewhere.
func (r *rewinding) noteBranchTakenBack(ctx context.Context, wt workspace.Worktree, present *checkpoint.Record) {
	before, err := r.log.State(present)
	if err != nil || before.BranchTip == "" || before.BranchTip == present.Head && present.Head != r.target.Head {
		return
	}
	if now, _ := r.HeadIn(ctx, wt.GitDir); now.Branch == wt.Branch && now.Commit == before.BranchTip {
		return
	}
	if count, _ := r.Git().CountCommits(ctx, before.BranchTip, "refs/heads/"+wt.Branch); count > 0 {
		r.Note("this takes %s off %s, which the checkpoint %s keeps", phrase.Count(count, "commit"), wt.Branch, present.ID())
	}
}

// warnOfSubmodules names those that the next git commit -a would move again.
func (r *rewinding) warnOfSubmodules(ctx context.Context, wt workspace.Worktree, present *checkpoint.Record) {
	differences, _ := r.Git().DiffTrees(ctx, present.Head, r.target.Head) // only a warning depends on it
	for _, one := range differences {
		if one.IsSubmodule() && disk.Exists(filepath.Join(wt.Path, one.Path, ".git")) {
			r.Warn("the submodule %s stays at its commit; 'git submodule update' in %s takes it back too", one.Path, wt.Path)
		}
	}
}

// newestThatDiffers picks the default checkpoint. Repeated rewinds of the same paths step further back.
func (r *rewinding) newestThatDiffers(ctx context.Context, wt workspace.Worktree, present *checkpoint.Record) (*checkpoint.Record, error) {
	before := cmp.Or(present.RewoundTo, present.Number)
	hadOtherPaths := len(present.RewoundPaths) > 0 && !slices.Equal(present.RewoundPaths, r.Paths)
	if hadOtherPaths {
		before = present.Number
	}
	isOwn := checkpoint.Lineage(r.records, wt.ID)
	for _, record := range r.records {
		if hadOtherPaths && (record.Reason == checkpoint.BeforeRewind || record.Reason == checkpoint.AfterRewind) { // that would undo it
			continue
		}
		if record.Number >= before || record.State == present.State {
			continue
		}
		if !isOwn[record.WorktreeID] {
			return nil, fault.New(fault.NotFound, "the earlier checkpoints of %s are another worktree's, which had its name", wt.Name).
				Try("--to %s goes to the last of those", record.ID())
		}
		move, err := r.log.PlanMove(ctx, wt, present, record, r.Paths)
		if err != nil || move.ChangesAnything() {
			return record, err
		}
	}
	return nil, fault.New(fault.NotFound, "no earlier checkpoint of %s differs from the present", wt.Name).Try("see 'git agent-wt checkpoint --list %s'", wt.Name)
}

// checkPaths fails for a path that neither the worktree nor the checkpoint has.
func (r *rewinding) checkPaths(wt workspace.Worktree, move *checkpoint.Move) error {
	differing := lists.NewPaths(slices.Concat(move.Files(), move.Left))
	for _, path := range r.Paths {
		if !differing.Meets(path) && !disk.Exists(filepath.Join(wt.Path, path)) {
			return fault.New(fault.NotFound, "the checkpoint %s has no %s", r.target.ID(), path).Try("see 'git agent-wt checkpoint --list %s'", wt.Name)
		}
	}
	return nil
}

func (r *rewinding) beforeLoss() *string {
	for i, record := range r.records[:len(r.records)-1] {
		if record.Number <= r.target.Number && len(record.Lost) > 0 {
			return new(r.records[i+1].ID())
		}
	}
	return nil
}

func fromTop(ctx context.Context, w *workspace.Workspace, name string, options Options) (paths []string, err error) {
	for _, given := range options.Paths {
		relative := filepath.Join(options.Subdir, given)
		if filepath.IsAbs(given) {
			relative = ".."
			if wt, err := w.Find(ctx, name); err == nil {
				relative, _ = filepath.Rel(wt.Path, filepath.Join(disk.Canonical(filepath.Dir(given)), filepath.Base(given)))
			}
		}
		if given == "" || !filepath.IsLocal(relative) {
			return nil, fault.New(fault.Usage, "%q is not a path in %s", given, name).Try("name a file or a directory of the worktree")
		}
		paths = append(paths, filepath.ToSlash(relative))
	}
	return paths, nil
}
