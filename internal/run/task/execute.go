package task

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// The exit codes of timeout(1).
const (
	exitTimedOut      = 124
	exitNotExecutable = 126
	exitNotFound      = 127
	exitTerminated    = 128 + int(syscall.SIGTERM)
)

// StoppedEarly is the ending of a task that was stopped before its command had a code of its own.
func StoppedEarly() Ending {
	return Ending{State: Stopped, ExitCode: new(exitTerminated)}
}

// Execution is an attempt that runs in this process. Its steps are SetUp, RunCommand and End.
type Execution struct {
	run      *Run
	keyboard chan os.Signal
	// cancels end the watch for signals, for a request to stop and for the timeout.
	cancels []context.CancelFunc
	// interrupted is whether a signal came before the execution began.
	interrupted bool
	ending      Ending
	// pane is nil for a task that has no pane to itself.
	pane *tmux.Watch
}

// StartExecution starts the task's clock. The context that it returns is for
// each step of the execution, and ends when the task times out or is stopped.
func (r *Run) StartExecution(ctx context.Context) (context.Context, *Execution) {
	e := &Execution{run: r, keyboard: make(chan os.Signal, 1)}
	signal.Notify(e.keyboard, os.Interrupt, syscall.SIGQUIT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a reader that has left must not cut the cleanup short
	e.interrupted = ctx.Err() != nil
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), proc.EndSignals()...)
	ctx, cancel := r.UntilStopped(ctx)
	e.cancels = append(e.cancels, cancel, stop)
	if r.Timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, r.Timeout)
		e.cancels = append(e.cancels, cancel)
	}
	if r.usesTerminal() {
		e.pane = tmux.WatchOwn()
	}
	proc.KeepOrphans()
	return ctx, e
}

// SetUp does the setup that was left to the task, and reports whether the command may run.
func (e *Execution) SetUp(ctx context.Context) bool {
	if e.interrupted {
		return false
	}
	r := e.run
	if r.LacksWorktree() {
		if err := r.makeReservedWorktree(ctx); err != nil {
			e.ending = Ending{State: Failed, Problem: fault.From(err)}
			return false
		}
	}
	r.Started = true
	r.SettingUp = r.isolated() && (r.Worktree.Unprepared || len(r.PostCreate) > 0)
	err := r.Save()
	if err == nil && r.SettingUp {
		err = r.prepare(ctx)
	}
	if err == nil {
		return true
	}
	if ctx.Err() != nil {
		r.stopProcesses(ctx)
	}
	e.ending = Ending{State: Failed, Problem: fault.From(err)}
	return false
}

// RunCommand runs the task's command until it ends, times out or is stopped.
func (e *Execution) RunCommand(ctx context.Context) {
	e.ending = e.run.runCommand(ctx, e.keyboard)
}

// End stops the clock, and returns how the attempt ended.
func (e *Execution) End(ctx context.Context) Ending {
	for _, cancel := range e.cancels {
		defer cancel()
	}
	defer e.pane.Close()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return Ending{State: TimedOut, ExitCode: new(exitTimedOut)}
	}
	if ending, isCutOff := e.cutOff(ctx); isCutOff {
		return ending
	}
	switch {
	case e.interrupted:
		return StoppedEarly()
	case ctx.Err() == nil && !e.run.StopAsked() && !e.pane.HasHungUp():
	case e.ending.ExitCode == nil:
		return StoppedEarly()
	default:
		e.ending.State = Stopped
	}
	return e.ending
}

// StopAsked reports whether someone wants the task stopped.
func (r *Run) StopAsked() bool {
	return disk.Exists(r.Loc.Store.StopFile(r.ID))
}

// UntilStopped returns a context that ends when someone wants the task stopped.
func (r *Run) UntilStopped(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	file := r.Loc.Store.StopFile(r.ID)
	go func() {
		defer cancel()
		for !disk.Exists(file) && Pause(ctx, 100*time.Millisecond) == nil {
		}
	}()
	return ctx, cancel
}

// Pause sleeps, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err()
}

func (r *Run) runCommand(ctx context.Context, keyboard <-chan os.Signal) Ending {
	if err := r.expandPreset(ctx); err != nil {
		return Ending{State: Failed, Problem: fault.From(err)}
	}
	defer r.takeCheckpoints(ctx)()
	r.StartedAt = disk.ModTime(table(r.Loc.Store).File(r.ID))
	facts := r.facts(ctx)
	cmd := r.command(ctx, facts)
	if r.Role == store.Agent {
		listening, stop := context.WithCancel(ctx)
		defer stop()
		facts.Name = cmp.Or(facts.Name, r.Name)
		if r.Mode != Foreground {
			go r.listenForBell(listening, facts, r.ActivityKey(), logSize(r.Loc.Store, r.ID))
		}
		if !r.IsHeadless() {
			go r.announceInterruptions(listening, facts, r.ActivityKey())
		}
		if r.Mode == InTmux && r.Preset != nil {
			go r.watchScreen(listening, facts, r.ActivityKey(), *r.Preset)
		}
	}
	if r.Confine && cmd.Err == nil {
		if err := r.confine(ctx, cmd); err != nil {
			return Ending{State: Failed, Problem: fault.From(err)}
		}
	}
	job, err := proc.StartJob(cmd)
	if err != nil {
		return cannotStart(cmd.Args[0], err)
	}
	if r.Preset != nil {
		r.Preset.HasStarted = true
	}
	// Record the command's pid, so that its worktree stays in use even if the supervisor is killed.
	r.Agent, err = proc.Identify(cmd.Process.Pid)
	if err == nil {
		if err := r.Save(); err != nil {
			r.Loc.Warn("%v", err)
		}
		_ = r.hold(context.WithoutCancel(ctx)) // a removal may have come between, and then it has asked us to stop
	}
	ended := make(chan Ending, 1)
	go func() { ended <- endingOf(job.Wait()) }()
	var idleChecks <-chan time.Time
	if r.IsCounted && r.Mode == InTmux {
		idleChecks = time.Tick(idleInterval)
	}
	for {
		select {
		case <-idleChecks:
			if r.yieldPlace(ctx) {
				<-ended
				return endingOf(0, nil) // it had finished its turn, so our signal is no failure
			}
		case received := <-keyboard:
			job.Relay(received)
		case <-ctx.Done():
			r.stopProcesses(ctx)
			return <-ended
		case ending := <-ended:
			if r.StopAsked() { // a removal has ended the command before we saw its request
				r.stopProcesses(ctx)
			}
			return ending
		}
	}
}

// stopProcesses ends all of the task's processes. If a removal is already ending them, it waits for that removal
// first.
func (r *Run) stopProcesses(ctx context.Context) {
	if unlock, err := r.Loc.Store.Lock(context.WithoutCancel(ctx), store.StopLock(r.ID)); err == nil { // they must end even so
		defer unlock()
	}
	proc.Stop(func() []proc.ID { return verdict.TaskProcesses(r.holder()) })
}

// prepare does the setup that was left to the task. Files that setup changes do not count as the task's work.
func (r *Run) prepare(ctx context.Context) (err error) {
	defer r.showSetupInPane()()
	if len(r.PostCreate) > 0 {
		err = hooks.Run(ctx, hooks.RunOptions{
			Hook: "post-create", Commands: r.PostCreate, Dir: r.Worktree.Path, Facts: r.facts(ctx),
			Stdout: os.Stdout, Stderr: os.Stderr,
		})
	} else if _, err = r.FindWorktree(r.Loc); err == nil {
		_, err = worktree.Add(ctx, r.Loc, worktree.AddOptions{Name: r.Worktree.Name, Setup: new(true), PathOnly: true})
	}
	if err != nil {
		return fault.From(err).
			Try("see 'git agent-wt logs %[1]s'; once the cause is fixed, 'git agent-wt resume %[1]s' tries again",
				r.Name)
	}
	r.Worktree.Unprepared = false
	if r.Number == 1 {
		r.SetupLength = logSize(r.Loc.Store, r.ID)
	}
	if r.Worktree.Disposable {
		err = r.TakeBaseline(ctx)
	}
	r.SettingUp = false
	return errors.Join(err, r.Save())
}

func endingOf(code int, err error) Ending {
	switch {
	case err != nil:
		return Ending{State: Failed, Problem: fault.From(err)}
	case code != 0:
		return Ending{State: Failed, ExitCode: &code}
	}
	return Ending{State: Succeeded, ExitCode: &code}
}

func cannotStart(program string, err error) Ending {
	code, hint := exitNotExecutable, "check that it is a program, and may be executed"
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		code, hint = exitNotFound, "check its name and PATH; a new worktree lacks uncommitted files unless you pass --carry"
	}
	if code == exitNotFound && strings.Contains(program, " ") {
		hint = "no shell reads the command: give each word by itself, or use sh -c '...'"
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return Ending{State: Failed, ExitCode: &code, Problem: fault.New(fault.CannotStart, "cannot run %q: %w", program, err).Try("%s", hint)}
}
