package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// RunFlags say how a command runs. The command itself follows --.
type RunFlags struct {
	Detach     bool             `xor:"mode" help:"Return at once. The task outlives the terminal, and writes a log."`
	Tmux       bool             `xor:"mode" help:"Run the task in a tmux pane of its own. Outside tmux, the pane opens in a detached session."`
	Timeout    *config.Duration `placeholder:"TIME" help:"End the task after this long. Its work is kept."`
	Keep       bool             `help:"Keep the worktree even if nothing changed."`
	Confine    bool             `help:"Keep the task from writing to other checkouts, the trash and git's hooks. This needs Linux and bubblewrap."`
	Prompt     string           `xor:"prompt" placeholder:"TEXT" help:"Give the agent this prompt."`
	PromptFile string           `xor:"prompt" placeholder:"FILE" predictor:"file" help:"Read a prompt of up to 100 kB from this file. A single - means stdin."`
	NoticeFlag string           `placeholder:"FLAG" help:"Append this flag and AGENT_WT_NOTICE to the command. If the flag ends in =, the two form one word."`

	command []string
}

func (f *RunFlags) takeRest(args []string) []string {
	args, f.command = splitAtDashes(args)
	// Their values may look like a flag, which the parser takes only after =.
	for _, flag := range []string{"--prompt", "--notice-flag"} {
		if at := slices.Index(args, flag); at >= 0 && at+1 < len(args) {
			args = slices.Concat(args[:at], []string{args[at] + "=" + args[at+1]}, args[at+2:])
		}
	}
	return args
}

func (f *RunFlags) mode() task.Mode {
	switch {
	case f.Tmux:
		return task.InTmux
	case f.Detach:
		return task.Detached
	}
	return task.Foreground
}

// commandOutput keeps stdout for the one JSON object.
func (s *invocation) commandOutput() *os.File {
	if s.json {
		return s.err.File
	}
	return s.out.File
}

// printStarted gives stdout one word that other commands take for the task. A pane is for a person, who gets its name.
func (s *invocation) printStarted(t *task.Task) {
	if t.Mode == task.InTmux {
		s.out.Line("%s", t.Name)
	} else {
		s.out.Line("%s", t.ID)
	}
	where, next := "in "+t.Cwd, fmt.Sprintf("follow it with 'git agent-wt logs -f %s'", t.Name)
	if t.Cwd == "" {
		where = "as soon as its worktree is made"
	}
	switch {
	case t.State == task.Queued && t.Host == nil:
		const queued = "%s is queued, and starts when a place is free; 'git agent-wt stop %[1]s' cancels it"
		s.notify(false, fmt.Sprintf(queued, t.Name))
		return
	case t.Host != nil:
		where = "on " + *t.Host
	case t.Mode == task.InTmux:
		next = fmt.Sprintf("go there with 'git agent-wt attach %s'", t.Name)
	}
	s.notify(false, fmt.Sprintf("%s runs %s; %s", t.Name, where, next))
}

// launch leaves stdout to a foreground command, and announces any other.
func (s *invocation) launch(ctx context.Context, run *task.Run) (outcome, error) {
	t, err := app.Launch(ctx, run)
	switch {
	case t == nil:
		return outcome{}, err
	case run.Mode != task.Foreground && t.State == task.Failed && t.ExitCode == nil:
		return show(t, func() {}), t.Problem
	case run.Mode != task.Foreground:
		return show(t, func() { s.printStarted(t) }), nil
	}
	shown := show(t, func() {
		if t.State == task.TimedOut || t.State == task.Stopped {
			s.notify(false, t.Name+" "+endingText(t))
		}
		if text := worktreeText(t); text != "" {
			s.notify(false, text)
		}
	})
	shown.exitCode, err = task.Outcome(t)
	return shown, err
}

func runSpec() spec {
	return spec{
		name: "run", group: working, make: of[runCmd], rest: "[-- CMD...]", likeTimeout: true, handlesSignals: true,
		summary: "Run an agent, or any command, in a worktree of its own",
		detail: "The worktree starts from your HEAD. It is kept if anything changed, and removed otherwise. Without " +
			"--agent, a prompt goes to the agent that your settings name, or to the only one that is installed. " +
			"The exit code is the command's own, 124 on a timeout, or 125 when this tool fails.",
		examples: []string{
			`git agent-wt run --prompt "fix the flaky test"`, "git agent-wt run --agent claude --prompt-file task.md",
			`git agent-wt run --tmux --name login --agent claude --agent codex --prompt "add a login page"`,
			"git agent-wt run --on buildbox -- make check",
		},
	}
}

type runCmd struct {
	Agent     []string `placeholder:"NAME" sep:"none" predictor:"agent" help:"Start claude, codex, gemini, opencode or an agent from your settings. It gets the words after --. Repeat the flag to give several agents a worktree each."`
	Name      string   `placeholder:"NAME" predictor:"worktree" help:"Name the task and its worktree. By default the name comes from the prompt, or is generated."`
	Isolation string   `placeholder:"KIND" predictor:"isolation" help:"Choose worktree, remote or none. The default is worktree."`
	Cwd       string   `placeholder:"DIR" predictor:"dir" help:"Run the task in this directory, without a worktree."`
	On        string   `placeholder:"HOST" predictor:"host" help:"Run the task on this host, in the background."`
	Team      string   `placeholder:"T" predictor:"team" help:"Make the task a member of this team."`
	RunFlags
	AddFlags
	JSONFlag
}

func (c *runCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, anywhere)
	if err != nil {
		return outcome{}, err
	}
	if err := c.readPromptFile(ctx, s); err != nil {
		return outcome{}, err
	}
	if err := c.chooseAgent(w); err != nil {
		return outcome{}, err
	}
	plan := task.Plan{Command: task.Words(c.command), NoticeFlag: c.NoticeFlag, Timeout: time.Duration(phrase.Or(c.Timeout, 0)), Keep: c.Keep, Confine: c.Confine}
	options := task.Options{
		HasTerminal: s.hasTerminal(),
		Plan:        plan, Add: c.options(c.Name), Isolation: task.Isolation(c.Isolation), Mode: c.mode(),
		Cwd: c.Cwd, Host: c.On, Team: c.Team, Stdout: s.commandOutput(),
	}
	if len(c.Agent) > 0 {
		options.Preset = &task.Preset{Name: c.Agent[0], Prompt: c.Prompt, Args: c.command}
	}
	if len(c.Agent) > 1 {
		started, err := app.LaunchTeam(ctx, w, options, c.Agent)
		return show(started, func() {
			for _, t := range started.Tasks {
				s.printStarted(t)
			}
		}), err
	}
	run, err := task.Begin(ctx, w, options)
	if err != nil {
		return outcome{}, err
	}
	return s.launch(ctx, run)
}

// chooseAgent fills in --agent for a prompt that came without it.
func (c *runCmd) chooseAgent(w *workspace.Workspace) error {
	if len(c.Agent) > 0 || c.Prompt == "" {
		return nil
	}
	if len(c.command) > 0 && !strings.HasPrefix(c.command[0], "-") {
		return fault.New(fault.Usage, "a prompt starts an agent, so it cannot go with the command %.40q", c.command[0]).
			Try("leave one out; to pass those words to an agent, name it with --agent")
	}
	if w.Settings.Unapproved {
		w.WarnUnapproved()
	}
	name, err := agent.Default(w.Settings)
	if err != nil {
		return err
	}
	c.Agent = []string{name}
	return nil
}

func (s *invocation) hasTerminal() bool {
	return !s.json && s.out.IsTerminal && term.NewStream(os.Stdin).IsTerminal
}
