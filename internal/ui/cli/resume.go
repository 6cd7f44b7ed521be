package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

func resumeSpec() spec {
	return spec{
		name: "resume", group: working, make: of[resumeCmd], rest: "[-- CMD...]", likeTimeout: true, handlesSignals: true,
		summary: "Run a task again in the same worktree",
		detail: "An agent continues its conversation. If the worktree is gone, it comes back from the trash, or " +
			"else from its branch or its base. After the machine has restarted, --all brings back the queued " +
			"tasks and each agent that was cut off, in a pane if it had one. Other commands that had started " +
			"are listed, but do not run again. --all covers this repository, and names the others that need it.",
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
	if fault.Is(err, fault.NotFound) && restarted == nil { // the team may be in another repository
		s.printElsewhere(repos.FindCutOff(ctx, w.Location, c.Team), c.Team)
	}
	if restarted == nil {
		return outcome{}, err
	}
	result := resumedAll{restarted, repos.FindCutOff(ctx, w.Location, c.Team)}
	return show(&result, func() {
		s.printRestarted(restarted, w.RepoDir())
		s.printElsewhere(result.Elsewhere, c.Team)
	}), err
}

// resumedAll is the result of resume --all.
type resumedAll struct {
	*task.Restarted
	repos.Elsewhere
}

// printElsewhere gives the command for each other repository. They are not resumed from here, because tasks get the
// caller's environment, which may have been made for this project alone.
func (s *invocation) printElsewhere(elsewhere repos.Elsewhere, team string) {
	command := "git agent-wt resume --all"
	if team != "" {
		command = "git agent-wt resume --team " + team
	}
	for _, other := range elsewhere.CutOff {
		s.notify(false, fmt.Sprintf("still cut off in %s: %s; run '%s'",
			other.Repo, phrase.Few(other.Names), repos.Aim(other.Repo, command)))
	}
	for _, problem := range elsewhere.Problems {
		s.notify(true, problem.String()+", so tasks may still be cut off there")
	}
}

func (s *invocation) printRestarted(restarted *task.Restarted, repo string) {
	if len(restarted.Tasks)+len(restarted.Left) == 0 {
		s.notify(false, "no task was cut off in "+repo)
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
