package dashboard

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// action is a key that runs one of our commands on the selected worktree.
type action struct {
	key, command, help string
	// asks is whether the user must confirm the action.
	asks bool
}

var actions = []action{
	{key: "a", command: "attach", help: "go to its pane, or follow its log"},
	{key: "r", command: "reply", help: "type into its pane, or resume its agent"},
	{key: "c", command: "check", help: "test it, merged with its target"},
	{key: "s", command: "sync", help: "bring it up to date"},
	{key: "m", command: "merge", help: "land it", asks: true},
	{key: "u", command: "rewind", help: "go back one checkpoint", asks: true},
	{key: "x", command: "remove", help: "move it to the trash, unless it holds work", asks: true},
}

// finished is what a command printed.
type finished struct {
	name      string
	lines     []string
	hasFailed bool
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	switch {
	case m.mode == following:
		m.mode = browsing
	case name == "ctrl+c":
		return tea.Quit
	case m.mode == helping:
		m.mode = browsing
	case m.mode == confirming:
		m.mode = browsing
		if name == "y" {
			return m.run(m.pendingRow.Name, m.pending.command, m.pendingRow.Name)
		}
	case m.mode == browsing:
		return m.browse(name)
	case name == "esc" || name == "enter":
		return m.endInput(name == "enter")
	default:
		m.edit(key.Key())
	}
	return nil
}

func (m *model) browse(key string) tea.Cmd {
	m.outcome = finished{}
	page := m.listHeight()
	steps := map[string]int{"down": 1, "j": 1, "up": -1, "k": -1, "pgdown": page, "pgup": -page, "end": len(m.rows), "G": len(m.rows), "home": -len(m.rows), "g": -len(m.rows)}
	switch at := slices.IndexFunc(actions, func(a action) bool { return a.key == key }); {
	case key == "q":
		return tea.Quit
	case key == "?":
		m.mode = helping
	case key == "/":
		m.mode, m.input = filtering, line{"/", m.filter}
	case key == "esc":
		m.filter = ""
		m.arrange()
	case m.cursor() < 0:
	case steps[key] != 0:
		m.moveTo(m.cursor() + steps[key])
		return m.refreshPreview()
	case key == "tab" || key == "d":
		m.wantsDiff = !m.wantsDiff
		return m.refreshPreview()
	case key == "enter" && m.CanMoveShell && m.rows[m.cursor()].Path != "": // a failed task may have left no worktree
		m.chosen = m.selected
		return tea.Quit
	case key == "enter":
		return m.begin(actions[0])
	case at >= 0:
		return m.begin(actions[at])
	}
	return nil
}

func (m *model) begin(chosen action) tea.Cmd {
	m.pending, m.pendingRow = chosen, m.rows[m.cursor()]
	name := m.selected
	switch {
	case chosen.command == "reply" && m.pendingRow.Pane.ID == "" && m.pendingRow.Task != nil:
		m.outcome = finished{lines: []string{name + " has no pane to type into, and can be resumed once it has ended"}, hasFailed: true}
	case chosen.command == "reply":
		m.mode, m.input = replying, line{prompt: "to " + name + ": "}
	case chosen.command == "attach" && m.pendingRow.Pane.ID == "": // Ctrl-C in a command would end the git that started us
		m.mode, m.wantsDiff = following, false
		return m.refreshPreview()
	case chosen.command == "attach":
		cmd := m.command("attach", name)
		var messages strings.Builder
		cmd.Stderr = &messages
		return tea.ExecProcess(cmd, func(err error) tea.Msg {
			if err == nil {
				return nil
			}
			return finished{lines: activity.Lines(messages.String()), hasFailed: true}
		})
	case m.busy[name] != "":
	case chosen.asks:
		m.mode = confirming
	default:
		return m.run(name, chosen.command, name)
	}
	return nil
}

func (m *model) edit(key tea.Key) {
	m.input.edit(key)
	if m.mode == filtering {
		m.filter = m.input.text
		m.arrange()
	}
}

func (m *model) endInput(isAccepted bool) tea.Cmd {
	was, text, row := m.mode, m.input.text, m.pendingRow
	m.mode = browsing
	switch {
	case was == filtering && !isAccepted:
		m.filter = ""
		m.arrange()
	case was == filtering || !isAccepted || text == "":
	case row.Pane.ID == "" && row.BackgroundTask != nil && row.BackgroundTask.Agent != nil:
		how := "--detach"
		if row.BackgroundTask.TmuxPaneID != nil {
			how = "--tmux"
		}
		return m.run(row.Name, "resume", row.BackgroundTask.ID, how, "--prompt="+text)
	default:
		question := ""
		if row.Activity.Is(activity.Waiting) && row.Activity.Message != nil {
			question = *row.Activity.Message
		}
		return m.run(row.Name, "send", "--question="+question, "--", row.Name, text)
	}
	return m.refreshPreview()
}

// command builds a call of this program. It is not cancelled when the dashboard closes, so a merge that has begun goes
// on.
func (m *model) command(args ...string) *exec.Cmd {
	self, _ := os.Executable() // starting it reports that
	return proc.Command(context.Background(), m.dir, git.Environ(), append([]string{self}, args...)...)
}

func (m *model) run(name string, args ...string) tea.Cmd {
	m.busy[name] = args[0]
	cmd := m.command(args...)
	proc.Detach(cmd)
	return func() tea.Msg {
		// Collect the output in a file. With a pipe, closing the dashboard would kill the command.
		output, err := os.CreateTemp("", "agent-wt-")
		if err != nil {
			return finished{name, []string{err.Error()}, true}
		}
		defer os.Remove(output.Name())
		defer output.Close()
		cmd.Stdout, cmd.Stderr = output, output
		err = cmd.Run()
		return finished{name, activity.Lines(disk.Tail(output.Name(), 16<<10)), err != nil}
	}
}
