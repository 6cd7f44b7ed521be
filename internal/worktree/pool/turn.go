package pool

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// Two installers that run side by side can corrupt the cache that they share. So prepare runs under one lock,
// whichever checkout it runs in.

// errStopped ends the background's prepare when someone waits for another result.
var errStopped = errors.New("prepare gave way to another command")

// PrepareInPlace runs hooks.prepare over what a checkout has, once no other prepare runs in the repository.
func (p Pool) PrepareInPlace(
	ctx context.Context, top string, last *store.Prepared, copies []store.Copy, output io.Writer,
) (*store.Prepared, error) {
	unlock, err := p.takeTurn(ctx, nil, nil)
	if err != nil {
		return last, err
	}
	defer unlock()
	return provision.Prepare(ctx, p.Workspace, top, last, copies, output)
}

// takeTurn takes the install lock for a command that someone is waiting for. If the running prepare promises the
// wanted result, its output is shown meanwhile. If not, and it is the background's, it is stopped. wanted may be nil.
func (p Pool) takeTurn(ctx context.Context, wanted *need, output io.Writer) (unlock func(), err error) {
	if unlock, err = p.Store.TryLock(store.InstallLock); unlock != nil || err != nil {
		return unlock, err
	}
	p.Note("waiting for the prepare hook that is already running")
	var seen string
	var log *os.File
	stopWatching := every(func() {
		if running := p.unfinishedTemplate(); running != nil && running.ID != seen {
			seen = running.ID
			if wanted != nil && p.promises(ctx, running, *wanted) {
				_ = log.Close()
				log, _ = os.Open(PrepareLog(p.Workspace))
			} else {
				p.stopBackground(running)
			}
		}
		relay(log, output)
	})
	unlock, err = p.Store.Lock(ctx, store.InstallLock)
	stopWatching()
	relay(log, output)
	_ = log.Close()
	return unlock, err
}

// promises reports whether an unfinished template will serve, as far as can be told before prepare has read its inputs.
func (p Pool) promises(ctx context.Context, running *Template, wanted need) bool {
	planned, err := p.planProvisioned(ctx, running.Commit, wanted.commit, nil)
	made := &running.installation
	return err == nil && p.hasSameSurroundings(made, wanted) && p.outlasts(made, planned.changes())
}

// stopFile asks the background to give up the template that it is building. It holds that template's id.
func (p Pool) stopFile() string { return p.Store.Path("prepare-stop") }

// stopBackground has no effect on a prepare that someone is waiting for. running may be nil.
func (p Pool) stopBackground(running *Template) {
	if running != nil && running.InBackground {
		_ = os.WriteFile(p.stopFile(), []byte(running.ID), 0o666) // without it, the caller just waits longer
	}
}

// untilStopped returns a context that ends with errStopped when stopBackground is called for the template.
func (p Pool) untilStopped(ctx context.Context, t *Template) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stopWatching := every(func() {
		if id, _ := os.ReadFile(p.stopFile()); string(id) == t.ID {
			cancel(errStopped)
		}
	})
	return ctx, func() {
		stopWatching()
		cancel(nil)
		_ = disk.Remove(p.stopFile()) // it names no later template
	}
}

// relay shows what has been added to a log. Either may be nil.
func relay(log *os.File, output io.Writer) {
	if log != nil && output != nil {
		_, _ = io.Copy(output, log) // the log keeps what could not be shown
	}
}

// every calls look at once and then twenty times a second, until the returned function is called.
func every(look func()) (stop func()) {
	done := make(chan struct{})
	var looking sync.WaitGroup
	looking.Go(func() {
		for {
			look()
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
	return func() {
		close(done)
		looking.Wait()
	}
}
