package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/slug"
)

// ResumeOptions are the flags of resume. Except for Mode, an option that is not set keeps its value from the last
// attempt.
type ResumeOptions struct {
	Command    []string
	NoticeFlag string
	Timeout    *time.Duration
	Keep       bool
	Confine    bool
	Strict     bool
	Mode       Mode
	Stdout     *os.File
	// Prompt continues an agent's conversation. Command then holds extra arguments for the agent.
	Prompt      string
	HasTerminal bool
	// KeepsRights withholds what only a headless run is granted from an agent that ran in a terminal.
	KeepsRights bool
	// isRestart is true for resume --all, whose Prompt is not the user's.
	isRestart bool
}

// Resume readies a task to run again, with the same id and in the same worktree. app.Launch then runs it.
// For a remote task that may still be running it only connects again, and returns the task.
func Resume(ctx context.Context, w *workspace.Workspace, argument string, options ResumeOptions) (*Run, *Task, error) {
	record, err := Find(ctx, w.Location, argument)
	if err != nil {
		return nil, nil, err
	}
	if options.Mode, err = modeFor(record.Isolation, options.Mode); err != nil {
		return nil, nil, err
	}
	if options.Confine && record.Isolation != InWorktree {
		return nil, nil, usage("--confine cannot go with %s isolation", record.Isolation)
	}
	if options.Confine || record.Confine {
		if err := confine.Check(ctx); err != nil {
			return nil, nil, err
		}
	}
	if record.Isolation == Remote {
		if _, _, err := FindHost(w, record.Host); err != nil {
			return nil, nil, err
		}
		if record.unsupervised && len(options.Command) == 0 {
			task, err := connectAgain(ctx, w.Location, record)
			return nil, task, err
		}
	}
	run, err := claimIdle(ctx, w.Location, record.ID)
	if run == nil {
		return nil, nil, cmp.Or(err, stillRuns(w.Store, record))
	}
	if !run.Ended() && !run.hasDied() {
		run.unlock()
		return nil, nil, stillRuns(w.Store, record)
	}
	wasCutOff := run.isUnfinished(w.Store)
	if err := run.again(ctx, w, options); err != nil {
		if !wasCutOff {
			run.release(ctx)
		}
		run.unlock()
		return nil, nil, err
	}
	return run, nil, nil
}

func stillRuns(s store.Store, record *Record) error {
	if err := worktree.RefuseIfStillOpen(record.Name, record.ID, record.Report(s)); err != nil {
		return err
	}
	if record.State == Queued {
		return fault.New(fault.Refused, "%s is queued, and starts when a place is free", record.Name).
			Try("wait for it, or cancel it with 'git agent-wt stop %s'", record.Name)
	}
	return fault.New(fault.Refused, "%s is still at work", record.Name).
		Try("wait for it, or end it with 'git agent-wt stop %s'", record.Name)
}

func (r *Run) again(ctx context.Context, w *workspace.Workspace, options ResumeOptions) (err error) {
	if err := r.continuePreset(w, options); err != nil {
		return err
	}
	if r.LacksWorktree() && r.Reserved == nil {
		r.Mode, r.Supervisor = options.Mode, proc.Self()
		if err := r.makeMissedWorktree(ctx, w); err != nil {
			return err
		}
		r.Name = r.Worktree.Name
	}
	r.Attempt = Attempt{Number: r.Number + 1, Mode: options.Mode, SpawnedAt: store.Now(), Supervisor: proc.Self(), Ending: Ending{State: Running}}
	if len(options.Command) > 0 && r.Preset == nil {
		r.Command = Words(options.Command)
	}
	if options.Timeout != nil {
		r.Timeout = *options.Timeout
	}
	r.NoticeFlag = cmp.Or(options.NoticeFlag, r.NoticeFlag)
	r.Keep = r.Keep || options.Keep
	r.Confine = r.Confine || options.Confine
	r.RepoDir = w.RepoDir()
	r.stdout = options.Stdout
	if r.Reserved != nil && r.LacksWorktree() {
		if err := worktree.ReserveAgain(ctx, r.Loc, r.Reserved); err != nil {
			return err
		}
		return r.admit(ctx, w.Settings.Tasks.Max)
	}
	var parent *edits
	if r.Worktree != nil {
		edits := r.parentEdits(ctx)
		r.ResumedFrom, err = r.reopen(ctx, w)
		gone, ok := errors.AsType[goneError](err)
		switch {
		case !ok || ctx.Err() != nil:
		case options.Strict || r.Confine || r.Isolation == Remote || r.Role == store.PostStart:
			err = fault.New(fault.NotFound, "%w", gone).Try("start a new task with 'git agent-wt run'")
		default:
			r.Loc.Warn("%v; the task runs in %s, without isolation", gone, r.Parent.Dir)
			r.ResumedFrom, err = FromParent, nil
		}
		parent = <-edits
	}
	if err != nil {
		return err
	}
	r.writeNotice(ctx, parent)
	if !disk.IsDir(r.Cwd) {
		return fault.New(fault.NotFound, "%s, where %s ran, is gone", r.Cwd, r.Name).Try("start a new task with 'git agent-wt run'")
	}
	return r.admit(ctx, w.Settings.Tasks.Max)
}

// goneError means that nothing could bring a task's worktree back.
type goneError struct {
	name  string
	cause error
}

func (e goneError) Error() string {
	return "the worktree " + e.name + " is gone, and cannot be made again: " + e.cause.Error()
}

// reopen finds the task's worktree, or brings it back, and holds it.
func (r *Run) reopen(ctx context.Context, w *workspace.Workspace) (Origin, error) {
	wt, err := r.FindWorktree(r.Loc)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return "", err
	}
	name := r.Worktree.Name
	if err == nil && wt.Presence != store.Missing {
		_, err := r.AddWorktree(ctx, w, worktree.AddOptions{Name: wt.Name, Setup: phrase.Known(r.Worktree.Unprepared)})
		return FromWorktree, err
	}
	if err == nil {
		name = wt.Name
	} else if other, _ := r.Loc.Get(name); other != nil { // someone else's by now
		name = slug.Derive(name[:min(len(name), 50)] + "-" + store.NewID())
	}
	if restored, err := r.fromTrash(ctx, w, name); restored {
		return FromTrash, err
	}
	options := worktree.AddOptions{Name: name, PR: r.Add.PR, Sparse: r.Add.Sparse, Setup: r.Add.Setup, Ephemeral: r.Add.Ephemeral}
	if name == r.Worktree.Name {
		options.Branch = r.Worktree.Branch
	}
	if line := r.Worktree.Line; options.PR == 0 {
		options.Line = &line
	}
	added, err := r.AddWorktree(ctx, w, options)
	switch {
	case added == nil:
		return "", goneError{r.Worktree.Name, err}
	case added.Worktree.NewBranch && added.Worktree.StartCommit == added.Worktree.BaseCommit:
		return FromBase, err
	}
	return FromBranch, err
}

// fromTrash restores the task's worktree. An error means that it is back, but that its setup has failed.
func (r *Run) fromTrash(ctx context.Context, w *workspace.Workspace, name string) (isRestored bool, err error) {
	if !r.Loc.InGit() {
		return false, nil
	}
	entries, _, _ := r.Loc.Trash().All() // what cannot be read cannot be restored
	at := slices.IndexFunc(entries, func(e *trash.Entry) bool { return e.Worktree.ID == r.Worktree.ID && e.Phase != trash.Deleting })
	if at < 0 {
		return false, nil
	}
	added, err := worktree.Restore(ctx, w, entries[at].ID(), name, new(r.holder()))
	if added == nil {
		r.Loc.Warn("%s could not be restored: %v", r.Worktree.Name, err)
		return false, nil
	}
	r.Worktree.moveTo(added.Worktree.Record)
	return true, err
}

func connectAgain(ctx context.Context, loc *workspace.Location, record *Record) (*Task, error) {
	loc.Note("the result of %s has not arrived, so this only connects to it again", record.Name)
	if err := reconnect(ctx, loc, record); err != nil {
		return nil, err
	}
	record, err := Find(ctx, loc, record.ID)
	if err != nil {
		return nil, err
	}
	return Describe(loc.Store, record), nil
}
