package app

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/remote"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Launch runs a task that Begin or Resume has readied. Its worktree's post-start hook starts first.
// It returns when a foreground task has ended, or when any other task has its supervisor.
func Launch(ctx context.Context, run *task.Run) (*task.Task, error) {
	run.Loc.Enlist()
	startPostStart(ctx, run)
	if run.Mode != task.Foreground {
		return run.LaunchInBackground(ctx)
	}
	startHousekeeping(ctx, run.Loc) // the spares should not wait for the task to end
	if err := run.Register(ctx); err != nil {
		return nil, err
	}
	return execute(ctx, run), nil
}

// LaunchTeam gives each agent a worktree and the same prompt, and starts them.
// After an error it still returns the tasks that it has started.
func LaunchTeam(ctx context.Context, w *workspace.Workspace, options task.Options, agents []string) (*task.Tasks, error) {
	unlock, err := task.LockTeamName(ctx, w.Location, options)
	if err != nil {
		return nil, err
	}
	defer unlock()
	members, err := task.PlanTeam(ctx, w, options, agents)
	if err != nil {
		return nil, err
	}
	started := &task.Tasks{Tasks: []*task.Task{}}
	for _, member := range members {
		run, err := task.Begin(ctx, w, member)
		if err != nil {
			return started, err
		}
		t, err := Launch(ctx, run)
		if err != nil {
			return started, err
		}
		started.Tasks = append(started.Tasks, t)
	}
	return started, nil
}

// Supervise is the process that sees a background task through, from its launch to its result.
func Supervise(ctx context.Context, storeDir, id string, console workspace.Console) error {
	s := store.Store{Dir: storeDir}
	dir, err := task.PrepareSupervisor(s, id, &console)
	if dir == "" {
		return err
	}
	loc, err := Open(ctx, dir, console)
	if err != nil {
		return err
	}
	loc.Store = s
	run, err := task.TakeOver(ctx, loc, id)
	if run == nil {
		return err
	}
	if run.Isolation == task.Remote {
		remote.Supervise(ctx, run)
		startPostStart(ctx, run)
		Close(ctx, loc)
		return nil
	}
	if !run.AwaitPlace(ctx) {
		return nil
	}
	result := execute(ctx, run)
	Close(ctx, loc)
	task.ExplainInPane(ctx, result)
	return nil
}

// execute runs a task in this process. Its setup may have been put off until now, which makes post-start due.
func execute(ctx context.Context, run *task.Run) *task.Task {
	running, execution := run.StartExecution(ctx)
	if execution.SetUp(running) {
		startPostStart(running, run)
		execution.RunCommand(running)
	}
	return run.Finish(ctx, execution.End(running))
}

// startPostStart starts the hook for a task's worktree. A remote task gets none, since its work is
// done on another machine. Neither does a post-start task that is resumed, which would then run twice.
func startPostStart(ctx context.Context, run *task.Run) {
	if run.Isolation == task.Remote || run.Role == store.PostStart {
		run.Loc.TakePostStarts()
		return
	}
	task.StartPostStart(ctx, run.Loc)
}

// ServeRemote is the host's side of one connection of a remote task.
func ServeRemote(ctx context.Context, in io.Reader, out io.Writer, version string) error {
	server, err := remote.NewServer(ctx, in, out)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // a signal ends the link, and must not cut a step short
	dir, err := server.Attach(ctx, version)
	if err != nil {
		return server.End(err)
	}
	loc, err := Open(ctx, dir, workspace.Console{})
	if err != nil {
		return server.End(err)
	}
	defer Close(ctx, loc)
	return server.End(server.Serve(ctx, loc))
}
