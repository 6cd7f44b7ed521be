package task

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// showSetupInPane sends the output of setup to the task's pane, from which tmux copies it to the log. The function
// that it returns undoes that.
func (r *Run) showSetupInPane() (undo func()) {
	if r.Mode != InTmux {
		return func() {}
	}
	fmt.Fprintf(os.Stderr, "setting up %s\n", r.Name)
	log := r.Loc.Output
	r.Loc.Output = os.Stderr
	return func() { r.Loc.Output = log }
}

// ExplainInPane keeps the pane of a task that could not start open, with the reason, until the user presses Enter or
// ctx ends. The task has its result by then, so nothing waits for the pane.
func ExplainInPane(ctx context.Context, t *Task) {
	if t.TmuxPaneID == nil || t.State != Failed || t.Problem == nil {
		return
	}
	for line := range strings.Lines(t.Name + " did not start: " + t.Problem.Message + "\n" + t.Problem.Hint) {
		fmt.Fprintln(os.Stderr, phrase.Plain(strings.TrimSpace(line)))
	}
	fmt.Fprintln(os.Stderr, "Press Enter to close this pane.")
	pressed := make(chan struct{})
	go func() {
		defer close(pressed)
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n') // an error means that the pane has closed
	}()
	select {
	case <-pressed:
	case <-ctx.Done():
	}
}
