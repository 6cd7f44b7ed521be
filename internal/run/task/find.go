package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/slug"
)

// supervised reports whether the task has a live supervisor. The lock is checked too, because the process of a
// supervisor in another container cannot be seen.
func (r *Record) supervised(s store.Store) bool {
	return !r.Ended() && (r.Supervisor.Life() == proc.Alive || s.Held(lockOf(r.ID)))
}

// Read returns a task's record, or nil. A task whose supervisor has died is shown as lost or unreachable. Read writes
// nothing.
func Read(s store.Store, id string) (*Record, error) {
	record, err := table(s).Get(id)
	for record != nil && !record.Ended() && !record.supervised(s) {
		// Read the record again: the supervisor may just have finished, or handed the task to another process.
		before := record.Supervisor
		record, err = table(s).Get(id)
		if record != nil && !record.Ended() && record.Supervisor == before {
			record.markUnsupervised()
			break
		}
	}
	return record, err
}

func (r *Record) markUnsupervised() {
	r.unsupervised = true
	if r.Isolation == Remote {
		r.State, r.Problem = Unreachable, fault.New(fault.Unreachable, "nothing is connected to %s%s", r.Host, r.RemoteLocation()).
			Try("'git agent-wt wait %s' connects again", r.Name)
		return
	}
	r.State, r.Problem = Lost, fault.New(fault.Lost, "the supervisor of %s was killed, so its result is not known", r.Name).
		Try(resumeOrGiveUp+", which ends what is left of it", r.Name)
}

// RemoteLocation returns a clause for the end of a message that says where the host has the task's work, or "".
func (r *Record) RemoteLocation() string {
	if r.Remote == nil || r.Remote.Where == "" {
		return ""
	}
	return "; the work of " + r.Name + " is at " + r.Remote.Where
}

// Over reports whether the task has ended or has lost its supervisor. In both cases, waiting brings no result.
func (r *Record) Over() bool { return r.Ended() || r.unsupervised }

// all returns the tasks, oldest first. It warns of a record that cannot be read, and goes on.
func all(loc *workspace.Location) ([]*Record, error) {
	ids, err := table(loc.Store).Keys()
	var records []*Record
	for _, id := range ids {
		if record, err := Read(loc.Store, id); err != nil {
			loc.Warn("%v", err)
		} else if record != nil {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return a.SpawnedAt.Compare(b.SpawnedAt) })
	return records, err
}

// List describes the tasks, or those of one team, oldest first.
func List(loc *workspace.Location, team string) (*Tasks, error) {
	records, err := all(loc)
	return describeAll(loc, slices.DeleteFunc(records, func(r *Record) bool { return !r.in(team) })), err
}

// Newest returns the latest tasks of each worktree. The map's key is the worktree's id, since a name may be
// reused.
//
// team filters only the unlisted tasks.
func Newest(loc *workspace.Location, team string) (newest map[string]Latest, unlisted Unlisted) {
	records, err := all(loc)
	if err != nil {
		loc.Warn("tasks are not known: %v", err)
	}
	newest = map[string]Latest{}
	for _, record := range slices.Backward(records) {
		if record.Role == store.PostStart {
			latest := newest[record.Worktree.ID]
			latest.PostStart = cmp.Or(latest.PostStart, describeServer(loc.Store, record))
			newest[record.Worktree.ID] = latest
		}
		if record.Role != store.Agent || !record.isolated() {
			continue
		}
		latest := newest[record.Worktree.ID]
		isBackground := !record.IsQuickCommand()
		if !stillExists(loc.Store, record.Worktree) || latest.Background != nil || latest.Any != nil && !isBackground {
			continue
		}
		described := Describe(loc.Store, record)
		latest.Any = cmp.Or(latest.Any, described)
		if isBackground {
			latest.Background = described
		}
		newest[record.Worktree.ID] = latest
	}
	return newest, findUnlisted(loc.Store, records, newest, team)
}

func describeAll(loc *workspace.Location, records []*Record) *Tasks {
	described := &Tasks{Tasks: []*Task{}}
	for _, record := range records {
		described.Tasks = append(described.Tasks, Describe(loc.Store, record))
	}
	return described
}

// Find returns the task with that id, else the newest of that name, else the
// newest in the worktree of that name. "" is the worktree that the caller stands in.
func Find(ctx context.Context, loc *workspace.Location, argument string) (*Record, error) {
	if argument == "" || workspace.IsPath(argument) {
		wt, err := loc.Find(ctx, argument)
		if err != nil {
			return nil, fault.From(err).Try("name a task; see 'git agent-wt tasks'")
		}
		argument = wt.Name
	}
	name := slug.Flatten(argument)
	if _, err := slug.Parse(name); err == nil {
		if record, err := Read(loc.Store, name); record != nil || err != nil {
			return record, err
		}
	}
	records, err := all(loc)
	slices.Reverse(records)
	for _, matches := range []func(*Record) bool{
		func(r *Record) bool { return slug.Flatten(r.Name) == name && !r.Over() },
		func(r *Record) bool { return slug.Flatten(r.Name) == name },
		func(r *Record) bool { return r.Worktree != nil && slug.Flatten(r.Worktree.Name) == name },
	} {
		if at := slices.IndexFunc(records, matches); at >= 0 {
			return records[at], nil
		}
	}
	return nil, cmp.Or(err, error(notFound(argument)))
}

func notFound(argument string) *fault.Error {
	return fault.New(fault.NotFound, "no task has the id or name %.80q", argument).Try("see 'git agent-wt tasks'")
}

// Latest holds the most recent tasks of one worktree.
type Latest struct {
	// Any is the newest task. Background is the newest task that ran in the background or with --agent. It is kept
	// apart so that a quick command in the foreground does not hide the agent.
	Any, Background *Task
	// PostStart is the newest run of its post-start hook.
	PostStart *Server
}

// FindLogged is Find for a caller that wants a log. Given a name, it prefers the newest task of that name that has a
// log.
func FindLogged(ctx context.Context, loc *workspace.Location, argument string) (*Record, error) {
	found, err := Find(ctx, loc, argument)
	if err != nil || found.ID == argument || disk.Exists(LogFile(loc.Store, found.ID)) {
		return found, err
	}
	records, err := all(loc)
	for _, record := range slices.Backward(records) {
		if record.Name == found.Name && disk.Exists(LogFile(loc.Store, record.ID)) {
			return record, nil
		}
	}
	return found, err
}
