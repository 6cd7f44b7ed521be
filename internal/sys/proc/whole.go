package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// commandVariable tells the processes of one run of RunWhole from all others.
const commandVariable = "AGENT_WT_COMMAND"

// ErrInterrupt is the cause of a context that SIGINT has ended.
var ErrInterrupt = fmt.Errorf("%w by SIGINT", context.Canceled)

// RunWhole runs a command that Command has built with ctx. If ctx or Ctrl-C ends it, that
// ends all its processes, and the error is returned only once they are gone.
func RunWhole(ctx context.Context, cmd *exec.Cmd) error {
	mark := fmt.Sprintf("%s=%016x", commandVariable, rand.Uint64())
	cmd.Env = append(cmd.Env, mark)
	EndWithParent(cmd, false)
	cmd.Cancel = func() error {
		top, _ := Identify(cmd.Process.Pid) // it may have ended already
		hasHadCtrlC := errors.Is(context.Cause(ctx), ErrInterrupt) && sharesKeyboard()
		stopWhole(top, mark, hasHadCtrlC)
		return nil
	}
	err := cmd.Run()
	wasInterrupted := EndedByInterrupt(err)
	if ctx.Err() == nil && !wasInterrupted {
		return err
	}
	stopWhole(ID{}, mark, wasInterrupted)
	return cmp.Or(ctx.Err(), context.Canceled) // Ctrl-C can end the command before it has ended ctx
}

// EndedByInterrupt reports whether err is that of a command which SIGINT has ended.
func EndedByInterrupt(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGINT
}

// stopWhole first leaves time to clean up, if the terminal has already signalled the processes.
func stopWhole(top ID, mark string, hasHadCtrlC bool) {
	find := func() []ID {
		found := slices.DeleteFunc(Marked(mark), isInOtherSession)
		if top.Life() == Alive {
			found = append(append(found, top), Descendants(top.PID)...)
		}
		return found
	}
	for began := time.Now(); hasHadCtrlC && len(find()) > 0 && time.Since(began) < Grace; {
		time.Sleep(10 * time.Millisecond)
	}
	Stop(find)
}

// isInOtherSession is true of a server such as tmux's, which may have other users by now.
func isInOtherSession(id ID) bool {
	self, _ := inspect(os.Getpid())
	other, _ := inspect(id.PID)
	return other.session != self.session
}
