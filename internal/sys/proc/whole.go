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

// commandVariable marks the processes that one call of RunWhole started, so that it can find them all.
const commandVariable = "AGENT_WT_COMMAND"

// ErrInterrupt is the cause of a context that SIGINT has ended.
var ErrInterrupt = fmt.Errorf("%w by SIGINT", context.Canceled)

// RunWhole runs a command that Command has built with ctx. When ctx ends or the user presses Ctrl-C, it stops
// the command and the processes that the command started. It returns once they are gone.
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
	defer attachBadge(cmd)()
	err := cmd.Run()
	wasInterrupted := EndedByInterrupt(err)
	if ctx.Err() == nil && !wasInterrupted {
		return err
	}
	stopWhole(ID{}, mark, wasInterrupted)
	return cmp.Or(ctx.Err(), context.Canceled) // Ctrl-C can end the command before it has ended ctx
}

// EndedByInterrupt reports whether err says that SIGINT killed a command.
func EndedByInterrupt(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGINT
}

// stopWhole stops top, its descendants and the processes that carry mark. If the terminal has already sent
// them Ctrl-C, it first gives them time to clean up.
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

// isInOtherSession reports whether a process has left our session, as a tmux server does. Such a server is
// not stopped, because others may be using it by now.
func isInOtherSession(id ID) bool {
	self, _ := inspect(os.Getpid())
	other, _ := inspect(id.PID)
	return other.session != self.session
}
