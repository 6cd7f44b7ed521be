package mcp

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func (c *connection) addTaskTools() {
	offer(c, "task_status", reads, "Show one task, or all: state, exit code, whether its worktree was kept, and the logPath of its output.", taskStatus)
	if c.AllowRun {
		offer(c, "run_task", runs, "Start a command in the background, in a worktree of its own, which is kept if the command changes anything. "+
			"It returns at once; follow it with task_status.", c.runTask)
	}
}

// wait is in seconds. Some clients give a tool no more than a minute.
type wait int

const longestWait wait = 50

type taskInput struct {
	Task        string `json:"task,omitempty" jsonschema:"A task's id or name. Left out, all tasks."`
	WaitSeconds wait   `json:"wait_seconds,omitempty" jsonschema:"With task: first wait this long for it to end, 50 at most."`
	InRepo
}

func taskStatus(ctx context.Context, loc *workspace.Location, in taskInput) (*task.Tasks, error) {
	if err := loc.NeedProject(ctx); err != nil {
		return nil, err
	}
	if in.WaitSeconds > 0 && in.Task == "" {
		return nil, fault.New(fault.Usage, "wait_seconds goes with task")
	}
	if in.Task == "" {
		return task.List(loc, "")
	}
	record, err := task.Find(ctx, loc, in.Task)
	if fault.Is(err, fault.NotFound) {
		return nil, advise(err, "leave out task to see them all")
	}
	if err != nil {
		return nil, err
	}
	if in.WaitSeconds == 0 {
		return &task.Tasks{Tasks: []*task.Task{task.Describe(loc.Store, record)}}, nil
	}
	tasks, err := task.Wait(ctx, loc, task.WaitOptions{Choice: task.Choice{Names: []string{record.ID}}, Timeout: time.Duration(in.WaitSeconds) * time.Second})
	if fault.Is(err, fault.Timeout) { // its state says that it still runs
		return tasks, nil
	}
	return tasks, err
}

type runInput struct {
	Command        []string `json:"command" jsonschema:"The program and its arguments. No shell reads them."`
	Name           string   `json:"name,omitempty" jsonschema:"The name of the task and its worktree. Left out, one is generated."`
	Base           string   `json:"base,omitempty" jsonschema:"The branch, tag or commit to start from. The default is the HEAD of repo, which may be a worktree."`
	Carry          bool     `json:"carry,omitempty" jsonschema:"Also copy the uncommitted changes of repo."`
	Keep           bool     `json:"keep,omitempty" jsonschema:"Keep the worktree even if nothing changed."`
	TimeoutSeconds uint32   `json:"timeout_seconds,omitempty" jsonschema:"End the command after this long, and still keep its work."`
	Isolation      string   `json:"isolation,omitempty" jsonschema:"worktree, which is the default, remote or none."`
	Cwd            string   `json:"cwd,omitempty" jsonschema:"Only redirect the working directory, with no isolation."`
	InRepo
}

func (c *connection) runTask(ctx context.Context, loc *workspace.Location, in runInput) (*task.Task, error) {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	run, err := task.Begin(ctx, w, task.Options{
		Plan: task.Plan{Command: task.Words(in.Command), Keep: in.Keep, Timeout: time.Duration(in.TimeoutSeconds) * time.Second},
		Add:  worktree.AddOptions{Name: in.Name, Base: in.Base, Carry: in.Carry},
		Mode: task.Detached, Isolation: task.Isolation(in.Isolation), Cwd: in.Cwd,
	})
	if err != nil {
		return nil, err
	}
	if run.Worktree != nil && run.Worktree.Disposable {
		c.created[identity{loc.Store.Dir, run.Worktree.ID}] = true
	}
	return app.Launch(ctx, run)
}
