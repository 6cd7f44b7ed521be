package worktree

import (
	"cmp"
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// hold records who uses the worktree, and forgets the holders that have ended. It also marks the worktree as active.
// The caller holds the name's lock.
func hold(loc *workspace.Location, wt workspace.Worktree, added []store.Holder) error {
	before := len(wt.Holders)
	for i, h := range wt.Holders {
		if h.Resumable && ended(h) {
			wt.Holders[i] = store.Holder{Role: store.CutOff, ID: h.ID, Resumable: true}
		}
	}
	wt.Holders = slices.DeleteFunc(wt.Holders, func(h store.Holder) bool {
		same := func(other store.Holder) bool {
			isSameRole := other.Role == h.Role || other.Role == store.Agent && h.Role == store.CutOff
			return isSameRole && other.ID == h.ID && (h.ID != "" || slices.Equal(other.Processes, h.Processes))
		}
		return slices.ContainsFunc(added, same) || !h.Resumable && ended(h)
	})
	for _, holder := range added {
		at := slices.IndexFunc(wt.Holders, func(h store.Holder) bool { return h.Role == store.Agent })
		if holder.Role == store.Agent && at >= 0 {
			report := activity.Read(loc.Store, wt.ID)
			return cmp.Or(RefuseIfStillOpen(wt.Name, wt.Holders[at].ID, report), stillAtWork(wt.Name, ""))
		}
	}
	if len(added) == 0 && len(wt.Holders) == before {
		return disk.Touch(loc.Store.Worktrees().File(wt.Key()))
	}
	wt.Holders = append(wt.Holders, added...)
	return loc.Save(wt.Record)
}

func ended(h store.Holder) bool {
	if h.Life() != proc.Dead {
		return false
	}
	return h.Role != store.Agent && h.Role != store.PostStart || len(proc.Marked(verdict.TaskMark(h.ID))) == 0
}

// Hold adds a claim to a worktree, or replaces the one with the same role and id.
func Hold(ctx context.Context, loc *workspace.Location, record *store.Record, holder store.Holder) error {
	return withLocked(ctx, loc, record, func(wt workspace.Worktree) error { return hold(loc, wt, []store.Holder{holder}) })
}

// Release ends a claim. The worktree need not exist any more.
func Release(ctx context.Context, loc *workspace.Location, record *store.Record, role store.Role, id string) error {
	err := withLocked(context.WithoutCancel(ctx), loc, record, func(wt workspace.Worktree) error {
		wt.Holders = slices.DeleteFunc(wt.Holders, func(h store.Holder) bool {
			return (h.Role == role || h.Role == store.Owner || h.Role == store.CutOff) && h.ID == id
		})
		return loc.Save(wt.Record)
	})
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

// withLocked runs do on the current state of that very worktree, under its lock.
func withLocked(ctx context.Context, loc *workspace.Location, record *store.Record, do func(workspace.Worktree) error) error {
	current, unlock, err := Lock(ctx, loc, record)
	if err != nil {
		return err
	}
	defer unlock()
	return do(current)
}

// stopTasks ends the tasks of one role. If everyone is set, it also ends the other processes in the worktree.
// It does not wait for supervisors, which need the lock that the caller holds.
func stopTasks(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, role store.Role, everyone bool) {
	var tasks []store.Holder
	table, _ := proc.Scan()
	callers := table.Callers()
	isCaller := func(id proc.ID) bool { return callers[id.PID] }
	for _, holder := range wt.Holders {
		if holder.Role == role && !slices.ContainsFunc(holder.Processes, isCaller) && holder.Life() != proc.Unknown {
			tasks = append(tasks, holder)
			if unlock, err := w.Store.Lock(ctx, store.StopLock(holder.ID)); err == nil { // the processes must end even so
				defer unlock()
			}
			_ = disk.Touch(w.Store.StopFile(holder.ID)) // the signal alone ends a local task
			holder.Processes[0].Terminate()
		}
	}
	proc.Stop(func() (ids []proc.ID) {
		for _, task := range tasks {
			ids = append(ids, verdict.TaskProcesses(task)...)
		}
		if everyone {
			table, _ := proc.Scan() // the verdict that follows reports a failure
			for _, process := range table.Working(wt.Path) {
				ids = append(ids, process.ID())
			}
		}
		return slices.DeleteFunc(ids, isCaller)
	})
	wt.Holders = slices.DeleteFunc(wt.Holders, func(h store.Holder) bool {
		return slices.ContainsFunc(tasks, func(task store.Holder) bool { return task.Role == h.Role && task.ID == h.ID })
	})
}

// giveUpCutOff asks each task that was cut off in a removed worktree to stop, so that resume --all does not bring the
// worktree back.
func giveUpCutOff(w *workspace.Workspace, holders []store.Holder) {
	for _, holder := range holders {
		if !holder.Resumable || !ended(holder) {
			continue
		}
		if err := disk.Touch(w.Store.StopFile(holder.ID)); err != nil {
			w.Warn("%v", err)
		}
	}
}

// stopSetup serves remove --stop while a task is still setting the worktree up, and so holds the name's lock.
// It asks that task to stop, and reports whether it did. It stops nothing for a removal that would be refused.
func stopSetup(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options RemoveOptions) (bool, error) {
	at := slices.IndexFunc(wt.Holders, func(h store.Holder) bool { return h.Role == store.Agent })
	if !options.Stop || wt.Phase != store.SettingUp || at < 0 {
		return false, nil
	}
	options.DryRun = true
	if _, err := removeLocked(ctx, w, wt, options); err != nil {
		return false, err
	}
	return true, disk.Touch(w.Store.StopFile(wt.Holders[at].ID))
}

// isCalledBy reports whether this command descends from a task. An agent client may start its tools without the task's variables.
func isCalledBy(wt workspace.Worktree, task string) bool {
	table, _ := proc.Scan() // without a table, the task counts as someone else
	callers := table.Callers()
	isCaller := func(id proc.ID) bool { return callers[id.PID] && id.Life() == proc.Alive }
	return slices.ContainsFunc(wt.Holders, func(h store.Holder) bool { return h.ID == task && slices.ContainsFunc(h.Processes, isCaller) })
}

// RefuseIfStillOpen returns the refusal of another task if the task with that id is an idle agent, and otherwise nil.
// Such an agent needs other advice than a busy one, because waiting would not end it. report may be nil.
func RefuseIfStillOpen(name, id string, report *activity.Report) error {
	if !report.IsFromLiveHooks(id) || !report.Now("").IsIdle() {
		return nil
	}
	return fault.New(fault.Refused, "the agent of %s is idle, but still open", name).
		Try("give it more work with 'git agent-wt send %[1]s TEXT', or end it with 'git agent-wt stop %[1]s'", name)
}

// stillAtWork is the refusal for a worktree whose task still runs. detail may add to the sentence.
func stillAtWork(name, detail string) error {
	return fault.New(fault.Refused, "a task is still at work in %s%s", name, detail).
		Try("wait for it, or end it with 'git agent-wt stop %s'", name)
}
