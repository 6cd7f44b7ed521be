package comments

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// EditorCommand returns the command that opens path in git's editor. Cancelling ctx does not end the editor.
func EditorCommand(ctx context.Context, editor, dir, path string) *exec.Cmd {
	args := append(proc.Shell(editor+` "$@"`), editor, path)
	return proc.Command(context.WithoutCancel(ctx), dir, append(git.Environ(), store.HeldLocks()), args...)
}

// Edit opens the review in git's editor, and waits for it. As in git, the editor is a shell command that runs at the
// top of the caller's checkout, and Ctrl-C and Ctrl-\ are its own keys. Another signal ends the wait, and leaves the
// editor open, since it may hold comments that are not saved yet.
func (r *Review) Edit(ctx context.Context, streams git.Streams) error {
	if ctx.Err() != nil || r.editor == ":" {
		return ctx.Err()
	}
	cmd := EditorCommand(ctx, r.editor, cmp.Or(r.w.Repo.Top, r.w.Cwd), r.folder.draft())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.Stdin, streams.Stdout, streams.Stderr

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, append(proc.EndSignals(), os.Interrupt, syscall.SIGQUIT)...)
	defer signal.Stop(signals)
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	for {
		select {
		case received := <-signals:
			if received != os.Interrupt && received != syscall.SIGQUIT {
				return context.Canceled
			}
		case err := <-ended:
			switch {
			case err == nil:
				return nil
			case proc.EndedByInterrupt(err):
				return context.Canceled
			}
			failure := fault.New(fault.Failed, "nothing was sent, because the editor failed: %s: %w", r.editor, err)
			return r.withDraftHint(failure)
		}
	}
}
