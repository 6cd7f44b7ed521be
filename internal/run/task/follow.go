package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

const (
	// PollInterval is how often a command that follows a task reads the task's record.
	PollInterval = 25 * time.Millisecond
	// linkTimeout is how long such a command waits for a dropped connection to return. The supervisor keeps trying for
	// longer.
	linkTimeout = time.Minute
)

// Choice selects tasks by name or by team. With neither, it selects all agent tasks that have not ended.
type Choice struct {
	Names []string
	Team  string
	// withCutOff adds the tasks that were cut off to those that have not ended.
	withCutOff bool
}

// Records returns the chosen tasks.
func (c Choice) Records(ctx context.Context, loc *workspace.Location) (records []*Record, err error) {
	if len(c.Names) == 0 {
		records, err = all(loc)
		records = slices.DeleteFunc(records, func(r *Record) bool {
			isPast := c.Team == "" && r.Ended() && (!c.withCutOff || !r.CutOff)
			// Leave out the caller's own task, which would wait for itself forever.
			return r.Role != store.Agent || !r.in(c.Team) || isPast || r.ID == os.Getenv(workspace.TaskVariable)
		})
		if c.Team != "" && len(records) == 0 && err == nil {
			err = unknownTeam(c.Team)
		}
		return records, err
	}
	if c.Team != "" {
		return nil, fault.New(fault.Usage, "--team cannot go with the names of tasks").Try("give one or the other")
	}
	for _, name := range c.Names {
		record, err := Find(ctx, loc, name)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// follower polls a set of tasks until they are done.
type follower struct {
	loc     *workspace.Location
	records []*Record
	since   time.Time
	// forAttention also ends the wait when an agent waits for the user. forEveryAgent extends that to agents that were
	// not started as tasks.
	forAttention, forEveryAgent bool
}

func follow(ctx context.Context, loc *workspace.Location, records ...*Record) (*follower, error) {
	for _, record := range records {
		if err := reconnect(ctx, loc, record); err != nil {
			return nil, err
		}
	}
	return &follower{loc: loc, records: records, since: time.Now()}, nil
}

// reconnect gives a remote task that has lost its supervisor a new one.
func reconnect(ctx context.Context, loc *workspace.Location, record *Record) error {
	if record.Isolation != Remote || !record.unsupervised {
		return nil
	}
	run, err := claimIdle(ctx, loc, record.ID)
	if run != nil && run.Ended() {
		run.unlock()
	} else if run != nil {
		run.Supervisor = proc.Self()
		if err = run.Save(); err != nil {
			run.unlock()
			return err
		}
		err = run.handOver(ctx)
	}
	record.unsupervised = false
	return err
}

func (f *follower) done(r *Record) bool {
	silent := r.Remote != nil && r.State == Unreachable && !r.Remote.SilentSince.IsZero()
	return r.Over() || silent && min(time.Since(f.since), time.Since(r.Remote.SilentSince)) > linkTimeout
}

// refresh reads the tasks again, and returns those that are done.
func (f *follower) refresh() (done []*Record, err error) {
	for i, record := range f.records {
		if !record.Ended() || record.CutOff {
			f.records[i], err = Read(f.loc.Store, record.ID)
			if f.records[i] == nil {
				f.records[i] = record
				return nil, cmp.Or(err, error(notFound(record.ID)))
			}
		}
		if f.done(f.records[i]) {
			done = append(done, f.records[i])
		}
	}
	return done, nil
}

// WaitOptions are the flags of wait.
type WaitOptions struct {
	Choice
	Any bool
	// Attention also returns when an agent waits for the user.
	Attention bool
	Timeout   time.Duration
}

// Wait returns the chosen tasks once all are over. With Any, it returns as soon as one is over, and lists only the
// finished tasks.
func Wait(ctx context.Context, loc *workspace.Location, options WaitOptions) (*Tasks, error) {
	records, err := options.Records(ctx, loc)
	if err != nil {
		return nil, err
	}
	f, err := follow(ctx, loc, records...)
	if err != nil {
		return nil, err
	}
	f.forAttention, f.forEveryAgent = options.Attention, len(options.Names) == 0 && options.Team == ""
	return f.wait(ctx, options.Any, options.Timeout)
}

func (f *follower) wait(ctx context.Context, first bool, timeout time.Duration) (*Tasks, error) {
	finished := map[string]bool{}
	for {
		done, err := f.refresh()
		lost := slices.IndexFunc(done, func(r *Record) bool { return !finished[r.ID] && r.hasDied() })
		waiting, othersWork := f.whoWaits()
		switch {
		case err != nil:
		case waiting != nil:
			return waiting, nil
		case lost >= 0:
			finished[done[lost].ID] = true
			err = finishLost(ctx, f.loc, done[lost].ID)
		case len(done) == len(f.records) && !othersWork, first && len(done) > 0:
			return describeAll(f.loc, done), nil
		case timeout > 0 && time.Since(f.since) >= timeout:
			err = fault.New(fault.Timeout, "%s still at work after %s", phrase.Count(len(f.records)-len(done), "task"), timeout).
				Try("wait again, or see 'git agent-wt tasks'")
		default:
			err = Pause(ctx, PollInterval)
		}
		if err != nil {
			return describeAll(f.loc, f.records), err
		}
	}
}

// Stop ends tasks and their whole process trees, and returns when they have been cleaned up.
func Stop(ctx context.Context, loc *workspace.Location, choice Choice) (*Tasks, error) {
	choice.withCutOff = true
	records, err := choice.Records(ctx, loc)
	// The newest go first, so that no queued task starts in the place of one that was just stopped.
	for _, record := range slices.Backward(records) {
		if !record.Ended() || record.CutOff {
			err = errors.Join(err, askToStop(loc.Store, record.ID))
		}
	}
	for _, record := range records {
		if err == nil && (record.CutOff || record.State == Lost && !record.Ended()) {
			err = finishLost(ctx, loc, record.ID)
		}
	}
	if err != nil {
		return nil, err
	}
	f, err := follow(ctx, loc, records...)
	if err != nil {
		return nil, err
	}
	stopped, err := f.wait(ctx, false, 0)
	if at := slices.IndexFunc(f.records, func(r *Record) bool { return !r.Ended() }); err == nil && at >= 0 {
		err = f.records[at].Problem
	}
	return stopped, err
}

// askToStop leaves the request for a task's supervisor, and wakes it.
func askToStop(s store.Store, id string) error {
	if err := disk.Touch(s.StopFile(id)); err != nil {
		return err
	}
	// The record is read last. A supervisor that takes over later finds the request by itself.
	record, err := table(s).Get(id)
	if record != nil {
		record.Supervisor.Wake()
	}
	return err
}

// whoWaits returns the agents that wait for the user, or nil. othersWork is true while an agent that is not a task is
// still working.
func (f *follower) whoWaits() (result *Tasks, othersWork bool) {
	if !f.forAttention {
		return nil, false
	}
	result = &Tasks{Tasks: []*Task{}}
	for _, record := range f.records {
		if record.State != Running {
			continue
		}
		if now := record.activity(f.loc.Store); now.Is(activity.Waiting) {
			result.Tasks = append(result.Tasks, Describe(f.loc.Store, record))
			result.Waiting = append(result.Waiting, Waiter{record.Name, now})
		}
	}
	if f.forEveryAgent {
		worktrees, _, _ := f.loc.Store.Worktrees().All() // list reports what cannot be read
		for _, wt := range worktrees {
			if report := activity.Read(f.loc.Store, wt.ID); report != nil && report.Task == "" {
				now := report.Now("")
				othersWork = othersWork || now.Is(activity.Working, activity.Silent)
				if now.Is(activity.Waiting) {
					result.Waiting = append(result.Waiting, Waiter{wt.Name, now})
				}
			}
		}
	}
	if len(result.Waiting) == 0 {
		return nil, othersWork
	}
	return result, othersWork
}
