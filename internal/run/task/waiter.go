package task

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// joinLine takes the ticket of a queued task. The supervisor does so before it tells its caller that it has taken
// over, so the next command finds the task in line.
func (r *Run) joinLine(ctx context.Context) error {
	q, err := openQueue()
	if err == nil {
		r.leaveLine, err = q.Lock(ctx, r.ticket())
	}
	return err
}

// AwaitPlace is the first step of a supervisor, and reports whether it should go on to run the task. It returns false
// for a task that was cancelled, cut off or handed on to a pane, and has then released the task's lock.
func (r *Run) AwaitPlace(ctx context.Context) bool {
	if !r.IsCounted {
		return true
	}
	err := r.waitInLine(ctx)
	wasQueued := r.State == Queued
	if err == nil && wasQueued {
		err = r.awaitReadableSettings(ctx)
	}
	switch {
	case r.StopAsked() && (wasQueued || err != nil):
		r.Finish(ctx, StoppedEarly())
		return false
	case err != nil && ctx.Err() != nil: // as in a shutdown, after which resume --all puts the task in line again
		r.unlock()
		return false
	case err == nil && wasQueued:
		r.State, r.DequeuedAt = Running, store.Now()
		err = r.Save()
	}
	if err != nil {
		r.Finish(ctx, Ending{State: Failed, Problem: fault.From(err)})
		return false
	}
	if wasQueued && r.Mode == InTmux {
		_, _ = r.launchSupervisor(context.WithoutCancel(ctx)) // a failure is the task's result
		return false
	}
	return true
}

// waitInLine returns once the attempt has a place. A task that was admitted at once normally has one, but may have
// lost it if its caller was killed during the handover.
func (r *Run) waitInLine(ctx context.Context) error {
	defer func() {
		if r.leaveLine != nil {
			r.leaveLine()
		}
	}()
	q, err := openQueue()
	if err != nil {
		return err
	}
	ctx, cancel := r.untilCancelled(ctx)
	defer cancel()
	limit := limitWatch{limit: r.Limit}
	isHead := false
	for ctx.Err() == nil {
		var watching lookout
		if isHead {
			watching = q.openLookout()
		}
		got, err := q.askInLine(ctx, r, &limit)
		switch {
		case err != nil || got.hasPlace:
		case r.leaveLine == nil:
			err = r.joinLine(ctx)
		case got.behind != "":
			isHead = false
			watching.close()
			atRest(func() {
				err = q.With(ctx, got.behind, func() error { return nil }) // the kernel wakes us when that task leaves
			})
		case !isHead:
			isHead = true // ask once more, with a lookout
		default:
			atRest(func() { watching.sleep(ctx, got.inUse, limit.pause()) })
		}
		watching.close()
		if err != nil || got.hasPlace {
			return err
		}
	}
	return ctx.Err()
}

// awaitReadableSettings keeps a task queued, on its place, while a settings file has a mistake. If the task failed, the
// next would take the place and fail too, and so one typo would end the whole line.
func (r *Run) awaitReadableSettings(ctx context.Context) error {
	ctx, cancel := r.untilCancelled(ctx)
	defer cancel()
	for ctx.Err() == nil {
		if _, err := r.Loc.Reload(ctx); !fault.Is(err, fault.BadConfig) { // setup reports any other failure
			break
		}
		_ = Pause(ctx, time.Second) // the loop looks at ctx
	}
	return ctx.Err()
}

// askInLine asks for a place on behalf of a supervisor, which leaves the line if it gets one.
func (q queue) askInLine(ctx context.Context, r *Run, limit *limitWatch) (got admission, err error) {
	err = q.With(ctx, queueLock, func() (err error) {
		if got.hasPlace = q.hasPlace(r); !got.hasPlace {
			got, err = q.ask(r, limit.read())
		}
		if got.hasPlace && r.leaveLine != nil {
			r.leaveLine() // under the lock, so that no idle agent counts this task twice
		}
		return err
	})
	return got, err
}

// atRest runs a long wait with the garbage collector off. Go would otherwise collect every two minutes, although
// nothing is allocated. On Windows it stays on, since the look for a request to stop runs every second there.
func atRest(wait func()) {
	if runtime.GOOS != "windows" {
		before := debug.SetGCPercent(-1)
		defer debug.SetGCPercent(before)
	}
	wait()
}

// untilCancelled is UntilStopped for a task that may wait for hours among hundreds. It looks for a request to stop
// when stop wakes it, and otherwise seldom, in case the signal cannot reach it.
func (r *Run) untilCancelled(parent context.Context) (context.Context, context.CancelFunc) {
	interval := safetyInterval
	if runtime.GOOS == "windows" {
		interval = time.Second
	}
	ctx, cancel := context.WithCancel(parent)
	woken := make(chan os.Signal, 1)
	proc.NotifyWake(woken)
	file := r.Loc.Store.StopFile(r.ID)
	go func() {
		defer signal.Stop(woken)
		defer cancel()
		for ctx.Err() == nil && !disk.Exists(file) {
			select {
			case <-woken:
			case <-time.After(interval):
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}
