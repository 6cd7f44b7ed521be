package cli

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

func resumeSpec() spec {
	return spec{
		name: "resume", group: working, make: of[resumeCmd], rest: "[-- CMD...]", likeTimeout: true, handlesSignals: true,
		summary: "Run a task again in the same worktree",
		detail: "An agent continues its conversation. If the worktree is gone, it comes back from the trash, or " +
			"else from its branch or its base. After the machine has restarted, --all brings back the queued " +
			"tasks and each agent that was cut off, in a pane if it had one. Other commands that had started " +
			"are listed, but do not run again.",
		examples: []string{`git agent-wt resume tests --prompt "now fix the lint errors"`, "git agent-wt resume --all"},
	}
}

type resumeCmd struct {
	TaskArg
	All    bool   `help:"Bring back every agent that was cut off, and every task that was queued."`
	Team   string `placeholder:"T" predictor:"team" help:"Do what --all does, but only for the members of this team."`
	Strict bool   `help:"Fail if the worktree cannot be brought back, and do not run without one."`
	RunFlags
	JSONFlag
}

func (c *resumeCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, anywhere)
	if err != nil {
		return outcome{}, err
	}
	if c.All || c.Team != "" {
		return c.resumeAll(ctx, s, w)
	}
	if err := c.readPromptFile(ctx, s); err != nil {
		return outcome{}, err
	}
	run, reconnected, err := task.Resume(ctx, w, c.Task, task.ResumeOptions{
		Command: c.command, NoticeFlag: c.NoticeFlag, Timeout: (*time.Duration)(c.Timeout), Keep: c.Keep, Confine: c.Confine, Prompt: c.Prompt, HasTerminal: s.hasTerminal(), Strict: c.Strict,
		Mode: c.mode(), Stdout: s.commandOutput(),
	})
	if run == nil {
		return show(reconnected, func() { s.printStarted(reconnected) }), err
	}
	return s.launch(ctx, run)
}

func (c *resumeCmd) resumeAll(ctx context.Context, s *invocation, w *workspace.Workspace) (outcome, error) {
	changesTask := len(c.command) > 0 || c.Prompt != "" || c.PromptFile != "" || c.NoticeFlag != "" ||
		c.Timeout != nil || c.Keep || c.Confine || c.mode() != task.Foreground
	if c.Task != "" || changesTask {
		return outcome{}, fault.New(fault.Usage, "--all and --team bring each task back as it was").
			Try("leave out the task, the command and the other flags, or resume one task by its name")
	}
	restarted, err := app.ResumeAll(ctx, w, c.Team)
	return show(restarted, func() { s.printRestarted(restarted, w.RepoDir()) }), err
}

func (s *invocation) printRestarted(restarted *task.Restarted, repo string) {
	if len(restarted.Tasks)+len(restarted.Left) == 0 {
		s.notify(false, "no task was cut off in "+repo+"; 'git agent-wt list --all-repos' shows other repositories")
	}
	for _, t := range restarted.Tasks {
		s.printStarted(t)
	}
	for _, t := range restarted.Left {
		if t.Problem.Code == fault.Refused { // any other problem is the command's error
			s.notify(true, t.Problem.Message+"; "+t.Problem.Hint)
		}
	}
}
