package task

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// ExecOptions say what Exec runs, and where its output goes.
type ExecOptions struct {
	Command        []string
	Stdout, Stderr *os.File
	// IsBatch labels each line of output with its worktree's name, and gives the command no input.
	IsBatch bool
	// AreNamed is whether the user has named each worktree. Only then does the command run on a pull request's code.
	AreNamed bool
}

// Execs is the result of exec.
type Execs struct {
	Execs []Executed `json:"execs"`
}

// Executed is how the command ended in one worktree. ExitCode is nil if it was not run there.
type Executed struct {
	Name     string       `json:"name"`
	Path     string       `json:"path"`
	ExitCode *int         `json:"exitCode"`
	Problem  *fault.Error `json:"problem"`
}

// Outcome returns the first exit code that is not 0, and every problem.
func (e *Execs) Outcome() (code int, problems []error) {
	for _, each := range e.Execs {
		if code == 0 && each.ExitCode != nil {
			code = *each.ExitCode
		}
		if each.Problem != nil {
			problems = append(problems, each.Problem)
		}
	}
	return code, problems
}

// Exec starts a command in each worktree in turn, as a task's command is started. It makes no task and takes no lock,
// so the command runs beside the worktree's agent. A failure does not keep the command from the next worktree, but a
// signal does.
func Exec(ctx context.Context, loc *workspace.Location, in []workspace.Worktree, options ExecOptions) (*Execs, error) {
	repoDir, err := loc.QuickRepoDir(ctx)
	if err != nil {
		return nil, err
	}
	e := &executor{ExecOptions: options, loc: loc, repoDir: repoDir, signals: make(chan os.Signal, 4)}
	signal.Notify(e.signals, append(proc.EndSignals(), os.Interrupt, syscall.SIGQUIT)...)
	results := &Execs{Execs: []Executed{}}
	for _, wt := range in {
		if e.wasSignalled || ctx.Err() != nil {
			return results, context.Canceled
		}
		ending := e.runIn(ctx, wt)
		results.Execs = append(results.Execs, Executed{wt.Name, wt.Path, ending.ExitCode, ending.Problem})
	}
	return results, nil
}

type executor struct {
	ExecOptions
	loc          *workspace.Location
	repoDir      string
	signals      chan os.Signal
	wasSignalled bool
}

func (e *executor) runIn(ctx context.Context, wt workspace.Worktree) Ending {
	cmd, err := e.command(ctx, wt)
	if err != nil {
		return endingOf(0, err)
	}
	if !e.IsBatch {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, e.Stdout, e.Stderr
		return e.run(cmd)
	}
	output, err := labelOutput(cmd, wt.Name+": ", e.Stdout, e.Stderr)
	if err != nil {
		return endingOf(0, err)
	}
	ending := e.run(cmd)
	if err := output.finish(ctx); ending.Problem == nil {
		ending.Problem = fault.From(err)
	}
	return ending
}

func (e *executor) command(ctx context.Context, wt workspace.Worktree) (*exec.Cmd, error) {
	if err := wt.Usable(); err != nil {
		return nil, err
	}
	// A command that was meant for a subdirectory could do harm at the top.
	subdir := e.loc.CallerSubdir()
	dir := workspace.SameSubdir(wt.Path, subdir)
	if dir != filepath.Join(wt.Path, subdir) {
		return nil, fault.New(fault.NotFound, "%s has no directory %s, in which you stand", wt.Name, subdir).
			Try("run the command from the top of your checkout")
	}
	if !e.AreNamed {
		if err := branch.CheckWorktreeTrusted(ctx, e.loc, wt); err != nil {
			return nil, err
		}
	}
	facts := branch.VettedFacts(ctx, e.loc, wt.Record, e.repoDir)
	if facts.Untrusted {
		e.loc.Warn("%s has a pull request's code, which you have not approved", wt.Name)
	}
	environ := proc.Without(facts.Environ(), "AGENT_WT_SESSION")
	args := append([]string{ownProgram(facts, e.Command[0])}, e.Command[1:]...)
	return proc.Command(context.WithoutCancel(ctx), dir, environ, args...), nil
}

// run waits for the command, and passes on the signals that arrive meanwhile.
func (e *executor) run(cmd *exec.Cmd) Ending {
	job, err := proc.StartJob(cmd)
	if err != nil {
		ending := cannotStart(cmd.Args[0], err)
		if *ending.ExitCode == exitNotFound && !strings.Contains(cmd.Args[0], " ") {
			ending.Problem.Hint = "check its name and PATH; a relative path starts in " + cmd.Dir
		}
		return ending
	}
	ended := make(chan Ending, 1)
	go func() { ended <- endingOf(job.Wait()) }()
	for {
		select {
		case ending := <-ended:
			return ending
		case received := <-e.signals:
			e.wasSignalled = true
			if received == os.Interrupt || received == syscall.SIGQUIT {
				job.Relay(received)
			} else {
				_ = cmd.Process.Signal(received) // it may just have ended
			}
		}
	}
}
