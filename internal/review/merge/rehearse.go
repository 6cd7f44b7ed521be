package merge

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Rehearsal is what a merge has met on its way, beside its error.
type Rehearsal struct {
	Target string
	// Uncommitted are the files for which merge would refuse. The rehearsal goes on as if they were committed.
	Uncommitted []string
	// Conflicts are the files that conflict with the target. With HasMarkers, they are the files whose conflicts
	// were committed without being resolved.
	Conflicts  []string
	HasMarkers bool
	// PreMergeLog holds the output of pre-merge, and is set only if that hook has failed.
	PreMergeLog string
	// IsBehind is set if the work lacks commits of its target. It is known once the commit is to be built.
	IsBehind bool
}

// Rehearse takes every step of a merge before the one that moves the target, and returns the error that merge would.
// A dry run leaves out pre-merge, which may change the worktree's files.
func Rehearse(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, isDryRun bool) (Rehearsal, error) {
	q, err := newQueue(w, Options{Commit: true, Keep: true, DryRun: isDryRun})
	if err != nil {
		return Rehearsal{}, err
	}
	defer q.temp.Close()
	q.temp.Lasting = true // the check's checkout must be able to read the uncommitted files
	m := &merging{Workspace: w, options: q.options, wt: wt, temp: q.temp, queue: q, rehearsal: &Rehearsal{}}
	if m.Store.Held(store.MergeLock) && !store.Nested() {
		m.Note("waiting for a merge to finish")
	}
	err = m.Store.With(ctx, store.MergeLock, func() error { return m.run(ctx) })
	if m.result != nil {
		m.rehearsal.Target, m.rehearsal.Conflicts = m.result.Target, m.result.Conflicts
	}
	return *m.rehearsal, err
}

// rehearse goes on after the dry merge. A draft takes the place of the commit that --commit would make.
func (m *merging) rehearse(ctx context.Context, work source) (err error) {
	if !m.options.DryRun {
		if work, err = m.preMerge(ctx, work); err != nil {
			return err
		}
	} else if len(m.Settings.Hooks.PreMerge) > 0 {
		m.Note("a dry run leaves out pre-merge, which may change the files of %s", m.wt.Name)
	}
	draft, err := work.Commits(ctx, m.temp, work.changes)
	if err != nil {
		return err
	}
	isCurrent, err := m.Git().Contains(ctx, m.planned.into.tip, draft.Files)
	if err != nil {
		return err
	}
	m.rehearsal.IsBehind = !isCurrent
	return m.land(ctx, work, draft.Files)
}

// runPreMerge shows the hook's output to the user. A rehearsal keeps it in a log instead.
func (m *merging) runPreMerge(ctx context.Context) error {
	commands := m.Settings.Hooks.PreMerge
	if m.rehearsal == nil {
		return m.RunHook(ctx, "pre-merge", commands, m.wt.Record)
	}
	path := m.Store.Path("checks", "+pre-merge-"+m.wt.Key()+".log") // no worktree's key starts with a plus
	log, err := check.CreateLog(path)
	if err != nil {
		return err
	}
	defer log.Close()
	err = m.RunHookTo(ctx, log, "pre-merge", commands, m.wt.Record)
	if fault.Is(err, fault.HookFailed) {
		m.rehearsal.PreMergeLog = path
	}
	return err
}

// checkOutput is where the check's output goes, beside its log.
func (m *merging) checkOutput() io.Writer {
	if m.rehearsal != nil {
		return io.Discard
	}
	return m.Output
}
