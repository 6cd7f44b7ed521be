package dashboard

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/review/comments"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// finished is how a command ended.
type finished struct {
	row       rowKey
	command   string
	lines     []string
	hasFailed bool
	// unsentPrompt is the prompt of an agent that could not be started.
	unsentPrompt string
}

func failure(err error) finished {
	return finished{lines: activity.Lines(err.Error()), hasFailed: true}
}

// runOnTask runs a command that names a task by its id, in the background.
func (m *model) runOnTask(r row, args ...string) tea.Cmd {
	m.busy[r.key()] = args[0]
	return labelled(r, args[0], func() finished { return runDetached(r.repo.command(args...)) })
}

// runOnWorktree runs a command that names the row's worktree, in the background.
func (m *model) runOnWorktree(r row, args ...string) tea.Cmd {
	m.busy[r.key()] = args[0]
	return labelled(r, args[0], m.ifUnchanged(r, func() finished { return runDetached(r.repo.command(args...)) }))
}

// handOver gives the terminal to some work on the row's worktree, and takes it back afterwards.
func (m *model) handOver(r row, command string, work func() finished) tea.Cmd {
	turn := &terminalTurn{work: labelled(r, command, m.ifUnchanged(r, work))}
	return tea.Exec(turn, func(error) tea.Msg { return turn.result })
}

// ifUnchanged makes work fail if the row's name no longer means the worktree that the user saw.
func (m *model) ifUnchanged(r row, work func() finished) func() finished {
	verify := m.reader.verify
	return func() finished {
		if err := verify(r); err != nil {
			return failure(err)
		}
		return work()
	}
}

func labelled(r row, command string, work func() finished) tea.Cmd {
	return func() tea.Msg {
		result := work()
		result.row, result.command = r.key(), command
		return result
	}
}

// terminalTurn is work that uses the process's own terminal while the dashboard is off the screen.
type terminalTurn struct {
	work   tea.Cmd
	result tea.Msg
}

func (t *terminalTurn) Run() error {
	t.result = t.work()
	return nil
}

func (*terminalTurn) SetStdin(io.Reader)  {}
func (*terminalTurn) SetStdout(io.Writer) {}
func (*terminalTurn) SetStderr(io.Writer) {}

func runDetached(cmd *exec.Cmd) finished {
	proc.Detach(cmd)
	return collect(cmd)
}

func runOnTerminal(cmd *exec.Cmd) finished {
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	return collect(cmd)
}

// collect runs a command, and returns the end of the output that has no other place to go.
func collect(cmd *exec.Cmd) finished {
	// The output goes to a file. With a pipe, closing the dashboard would kill the command.
	output, err := os.CreateTemp("", "agent-wt-")
	if err != nil {
		return failure(err)
	}
	defer os.Remove(output.Name())
	defer output.Close()
	cmd.Stdout, cmd.Stderr = cmp.Or(cmd.Stdout, io.Writer(output)), output
	err = cmd.Run()
	lines := activity.Lines(disk.Tail(output.Name(), 16<<10))
	if err != nil && len(lines) == 0 {
		return failure(err)
	}
	return finished{lines: lines, hasFailed: err != nil}
}

// runEditor runs git's editor on a file of the row's worktree. Without such a file, it opens the worktree.
func runEditor(ctx context.Context, r row, file string) finished {
	w, wt, err := r.find(ctx)
	if err != nil {
		return failure(err)
	}
	editor, err := w.Git().Editor(ctx)
	if err != nil {
		return failure(err)
	}
	path := filepath.Join(wt.Path, file)
	if !filepath.IsLocal(file) || !disk.Exists(path) {
		path = wt.Path
	}
	return runOnTerminal(comments.EditorCommand(ctx, editor, wt.Path, path))
}

// outcome is a command's output, which covers the preview until the next key.
type outcome struct {
	*pager
	title string
}

func (m *model) takeFinished(result finished) {
	if m.busy[result.row] == result.command {
		delete(m.busy, result.row)
	}
	m.hurry(result.row.repo)
	m.notice = ""
	m.unsentPrompt = cmp.Or(result.unsentPrompt, m.unsentPrompt)
	m.showOutcome(result)
}

func (m *model) showOutcome(result finished) {
	if len(result.lines) == 0 {
		return
	}
	var wrapped []string
	for _, line := range result.lines {
		wrapped = append(wrapped, ansi.Wrap(phrase.Plain(line), max(m.width-4, 1), ""))
	}
	k := doneKind
	if result.hasFailed {
		k = failedKind
	}
	m.outcome = outcome{newPager(k, textDocument(wrapped...)), strings.TrimSpace(result.command + " " + result.row.label())}
}
