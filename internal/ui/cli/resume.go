package cli

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

func resumeSpec() spec {
	return spec{
		name: "resume", group: working, make: of[resumeCmd], rest: "[-- CMD...]", likeTimeout: true, handlesSignals: true,
		summary:  "Run a task again in the same worktree",
		detail:   "An agent continues its conversation. A worktree that is gone comes back from the trash, else from its branch or base.",
		examples: []string{`git agent-wt resume tests --prompt "now fix the lint errors"`},
	}
}

type resumeCmd struct {
	TaskArg
	Strict bool `help:"Fail rather than run in the parent's directory."`
	RunFlags
	JSONFlag
}

func (c *resumeCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, anywhere)
	if err != nil {
		return outcome{}, err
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
