package cli

import (
	"context"
	"os"
	"os/signal"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// untilSignal returns a context that a signal ends. With secondEnds, another one does not wait for the rollback.
func untilSignal(secondEnds bool) context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, append(proc.EndSignals(), os.Interrupt)...)
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cause := context.Canceled
		if <-signals == os.Interrupt {
			cause = proc.ErrInterrupt
		}
		cancel(cause)
		if secondEnds {
			time.Sleep(250 * time.Millisecond) // git passes on the Ctrl-C that the terminal has sent us too
			signal.Stop(signals)
		}
	}()
	return ctx
}
