package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Run is one attempt at a task. Whoever has a Run holds the task's lock, and may write its record.
type Run struct {
	*Record
	Loc    *workspace.Location
	stdout *os.File
	// Unrelated are the notes and warnings that the caller gave about other work. They are not recorded as the task's.
	Unrelated []string
	// Environ has NAME=VALUE pairs to add to the supervisor's environment. The command inherits them.
	Environ          []string
	unlock           func()
	checkpointFailed bool
	// leaveLine releases the task's ticket. It is nil unless this process has waited in the queue.
	leaveLine func()
	// hasYielded is set once the task's idle agent has given its place to a queued task.
	hasYielded bool
	offered    environPipe
}

// NewRecord returns the record of a new task, with this process as its supervisor. The caller fills in the Plan.
func NewRecord(w *workspace.Workspace, id string) *Record {
	return &Record{
		ID: id, Role: store.Agent, Isolation: InWorktree, RepoDir: w.RepoDir(),
		Parent:  Parent{Dir: w.Cwd, Top: w.CallerTop(), Subdir: w.CallerSubdir()},
		Attempt: Attempt{Number: 1, Mode: Detached, SpawnedAt: store.Now(), Supervisor: proc.Self(), Ending: Ending{State: Running}},
	}
}

// Claim waits for a task's lock, and reads its record, which is nil for a new id.
func Claim(ctx context.Context, loc *workspace.Location, id string) (*Run, error) {
	run := &Run{Loc: loc}
	var err error
	if run.unlock, err = loc.Store.Lock(ctx, lockOf(id)); err != nil {
		return nil, err
	}
	if run.Record, err = table(loc.Store).Get(id); err != nil {
		run.unlock()
		return nil, err
	}
	return run, nil
}

// Save writes the record.
func (r *Run) Save() error {
	return table(r.Loc.Store).Put(r.ID, r.Record)
}

// Unlock releases the task's lock without ending the task.
func (r *Run) Unlock() { r.unlock() }

// forget deletes a task that never started, and releases its worktree and its lock.
func (r *Run) forget(ctx context.Context) {
	r.release(ctx)
	r.leavePlace()
	_ = erase(r.Loc.Store, r.ID) // what stays shows as lost, and expires
	r.unlock()
}

func erase(s store.Store, id string) error {
	return errors.Join(disk.Remove(LogFile(s, id)), disk.Remove(environFile(s, id)), disk.Remove(ConversationFile(s, id)), disk.Remove(s.StopFile(id)), table(s).Delete(id))
}

// Begin gives a new task its worktree, or only a name and a commit if it has to queue. app.Launch then runs it.
func Begin(ctx context.Context, w *workspace.Workspace, options Options) (*Run, error) {
	if err := options.check(ctx, w); err != nil {
		return nil, err
	}
	options.nameAfterPrompt(w)
	record := NewRecord(w, store.NewID())
	record.Name = cmp.Or(options.Add.Name, record.ID)
	record.Plan = options.Plan
	record.Add = options.Add
	record.Team = options.Team
	record.Isolation = options.Isolation
	record.Host = options.Host
	record.Mode = options.Mode
	record.Parent.Redirect = options.Cwd
	record.Add.FromHead = true
	record.StartedBy = os.Getenv(workspace.TaskVariable)
	run, err := Claim(ctx, w.Location, record.ID)
	if err != nil {
		return nil, err
	}
	run.Record, run.stdout = record, options.Stdout
	if err := run.begin(ctx, w); err != nil {
		run.forget(ctx)
		return nil, err
	}
	return run, nil
}

func (r *Run) begin(ctx context.Context, w *workspace.Workspace) error {
	if err := r.admit(ctx, w.Settings.Tasks.Max); err != nil {
		return err
	}
	switch {
	case r.Isolation == None:
		r.writeNotice(ctx, nil)
		return nil
	case r.State == Queued:
		return r.reserveWorktree(ctx, w)
	}
	if err := r.saveEarly(ctx); err != nil {
		return err
	}
	edits := r.parentEdits(ctx) // this takes as long as making the worktree, so the two overlap
	if _, err := r.AddWorktree(ctx, w, r.Add); err != nil {
		return err
	}
	r.Name = r.Worktree.Name
	r.writeNotice(ctx, <-edits)
	return nil
}

// ClaimIdle takes the lock of a task that has no supervisor, or no record yet. It returns nil if a supervisor is at
// work on the task.
func ClaimIdle(ctx context.Context, loc *workspace.Location, id string) (*Run, error) {
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if record, err := Read(loc.Store, id); err != nil || record != nil && !record.Over() {
			return nil, err
		}
		run := &Run{Loc: loc}
		var err error
		if run.unlock, err = loc.Store.TryLock(lockOf(id)); err != nil {
			return nil, err
		}
		if run.unlock == nil {
			continue
		}
		run.Record, err = table(loc.Store).Get(id)
		if err == nil && (run.Record == nil || run.Ended() || run.Supervisor.Life() != proc.Alive) {
			return run, nil
		}
		run.unlock()
		if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// claimIdle is ClaimIdle for a task that must exist.
func claimIdle(ctx context.Context, loc *workspace.Location, id string) (*Run, error) {
	run, err := ClaimIdle(ctx, loc, id)
	if run != nil && run.Record == nil {
		run.unlock()
		return nil, notFound(id)
	}
	return run, err
}
