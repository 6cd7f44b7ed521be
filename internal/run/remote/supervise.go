package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

const (
	// After giveUp without a connection, the supervisor leaves the task to whoever waits for it next.
	giveUp       = 24 * time.Hour
	longestPause = 30 * time.Second
	// releaseTries is how often a result that has been received waits for the host to let go.
	releaseTries = 4
)

// localSide is this side of a remote task.
type localSide struct {
	*task.Run
	w *workspace.Workspace
	// interrupted is closed when the supervisor is told to end, as at a shutdown.
	interrupted <-chan struct{}
	greeted     bool
}

// Supervise sees a remote task through, over as many connections as it takes.
func Supervise(ctx context.Context, run *task.Run) {
	interruptible := ctx
	ctx = context.WithoutCancel(ctx)
	w, err := run.Loc.Load(ctx)
	if err != nil && run.Remote.Site == "" {
		run.Finish(ctx, task.Ending{State: task.Failed, Problem: fault.From(err)})
		return
	}
	if err != nil {
		run.Unlock()
		return
	}
	c := &localSide{Run: run, w: w, interrupted: interruptible.Done()}
	for pause, releases := 250*time.Millisecond, 0; ; pause = min(2*pause, longestPause) {
		err := c.connect(ctx)
		if c.Remote.Received != nil {
			releases++
		}
		if ending := c.finalEnding(err, releases); ending != nil {
			c.Finish(ctx, *ending)
			return
		}
		if c.Remote.SilentSince.IsZero() {
			c.Remote.SilentSince, pause = store.Now(), 250*time.Millisecond
		}
		c.State, c.Problem = task.Unreachable, fault.New(fault.Unreachable, "%w%s", err, c.RemoteLocation()).
			Try("it is tried again in the background; 'git agent-wt doctor --on %s' checks the host", c.Host)
		// A repository that was deleted needs no result.
		if !disk.Exists(task.LogFile(c.w.Store, c.ID)) || c.Save() != nil || c.shuttingDown() || c.givenUp() {
			c.Unlock()
			return
		}
		if c.StopAsked() {
			time.Sleep(pause)
			continue
		}
		untilStopped, cancel := c.UntilStopped(interruptible)
		_ = task.Pause(untilStopped, pause) // a request to stop is worth a try at once
		cancel()
	}
}

// shuttingDown reports whether the supervisor is to end, and the task to go on without it.
func (c *localSide) shuttingDown() bool {
	select {
	case <-c.interrupted:
		return !c.StopAsked()
	default:
		return false
	}
}

func (c *localSide) givenUp() bool {
	return !c.Remote.SilentSince.IsZero() && time.Since(c.Remote.SilentSince) > giveUp
}

// finalEnding returns the task's ending, or nil if another connection may change it.
func (c *localSide) finalEnding(err error, releases int) *task.Ending {
	_, violation := errors.AsType[violation](err)
	switch mayHaveStarted := c.Remote.Site != ""; {
	case c.Remote.Received != nil && (err == nil || violation || releases >= releaseTries):
		if err != nil {
			c.w.Warn("the host may still have its copy at %s: %v", c.Remote.Where, err)
		}
		return c.Remote.Received
	case violation:
		problem := fault.New(fault.Failed, "refused what %s sent: %w%s", c.Host, err, c.RemoteLocation())
		problem = problem.Try("check that hosts.%s runs git-agent-wt, and that nothing else prints there", c.Host)
		return &task.Ending{State: task.Failed, Problem: problem}
	case errors.Is(err, errForgotten):
		return &task.Ending{State: task.Lost, Problem: fault.New(fault.Lost, "%w%s", err, c.RemoteLocation()).
			Try("look there, or run it again with 'git agent-wt resume %s'", c.Name)}
	case errors.Is(err, errNotTransferable):
		problem := fault.New(fault.Failed, "%w%s", err, c.RemoteLocation())
		return &task.Ending{State: task.Failed, Problem: problem.Try("it is kept there; copy what you need")}
	case mayHaveStarted && c.StopAsked() && c.givenUp(): // or a host that is gone for good would keep the task for ever
		problem := fault.New(fault.Unreachable, "gave up on %s: %w%s", c.Host, err, c.RemoteLocation())
		return &task.Ending{State: task.Unreachable, Problem: problem.Try("if the host comes back, look there")}
	case mayHaveStarted || c.shuttingDown():
		return nil
	case c.StopAsked():
		return new(task.StoppedEarly())
	case errors.Is(err, errDropped), c.greeted && fault.Is(err, fault.Unreachable):
		return nil
	case fault.Is(err, fault.Unreachable):
		return &task.Ending{State: task.Unreachable, Problem: fault.From(err)}
	}
	return &task.Ending{State: task.Failed, Problem: fault.From(err)}
}

// errForgotten means that the host once ran the task, and no longer has its record.
var errForgotten = errors.New("the host no longer knows the task")

// errNotTransferable means that the task has ended, and another connection would not bring its work either.
var errNotTransferable = errors.New("the result cannot come back")

// connect takes the task as far as one connection lets it.
func (c *localSide) connect(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-c.interrupted:
			if c.shuttingDown() {
				cancel()
			}
		case <-ctx.Done():
		}
	}()
	// Until the task may have started, stopping it is just hanging up.
	stopping, done := c.UntilStopped(ctx)
	defer done()
	committed := context.AfterFunc(stopping, cancel)
	if c.Remote.Site != "" {
		committed()
	}
	conn, err := dial(ctx, c.w, c.Host)
	if err != nil {
		return err
	}
	c.greeted = true
	if conn.banner != nil {
		c.w.Warn("%s; %s", conn.banner.Message, conn.banner.Hint)
	}
	err = conn.cause(c.exchange(context.WithoutCancel(ctx), conn, stopping.Done(), committed))
	if said := conn.hangUp(); errors.Is(err, errDropped) {
		return fmt.Errorf("%s: %w: %s", c.Host, err, said)
	}
	return err
}

// exchange is our half of the protocol. It calls committed just before the task may start, and gives up if the
// answer is false.
func (c *localSide) exchange(
	ctx context.Context, conn *connection, stopping <-chan struct{}, committed func() bool,
) error {
	if c.Remote.Site != "" && c.Remote.Site != conn.Site {
		const problem = "%s led to %.80s, which does not share the first machine's files"
		return fault.New(fault.Unreachable, problem, c.Host, conn.Machine)
	}
	log, err := task.OpenLog(c.w.Store, c.ID)
	if err != nil {
		return err
	}
	defer log.Close()
	there, err := c.attach(ctx, conn, log)
	switch {
	case err != nil:
	case there.Known:
	case c.Remote.Where != "":
		err = errForgotten
	case c.Remote.Site != "" && c.StopAsked(): // the last connection dropped before it started
		c.Remote.Site, err = "", context.Canceled
	default:
		err = c.dispatch(ctx, conn, there.Haves, committed)
	}
	if err != nil {
		return err
	}
	if c.Remote.Received == nil {
		if err := c.follow(ctx, conn, log, stopping); err != nil {
			return err
		}
	}
	return c.confirm(conn)
}
