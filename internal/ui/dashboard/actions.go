package dashboard

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

// action is a key that runs a command for the selected row.
type action struct {
	key, name, help string
	// asks is whether the user must confirm the action.
	asks bool
	// isForTask is whether the action also works on a row without a worktree.
	isForTask bool
	// start runs the command, or asks for the text that it needs. Without start, name is a command that takes the
	// worktree's name.
	start func(*model, row) tea.Cmd
}

// actions are in the order of the key bar, which shows as many as fit.
var actions = []action{
	{
		key: "n", name: "new", help: "ask for a prompt, and start an agent on it",
		isForTask: true, start: (*model).askForPrompt,
	},
	{
		key: "r", name: "reply", help: "type into its pane, or resume its agent",
		isForTask: true, start: (*model).askForReply,
	},
	{key: "v", name: "review", help: "comment on its diff in your editor", start: (*model).review},
	{key: "f", name: "fix", help: "tell its agent what keeps it from landing", asks: true},
	{key: "m", name: "merge", help: "land it", asks: true},
	{
		key: "a", name: "attach", help: "go to its pane, or follow its log",
		isForTask: true, start: (*model).attach,
	},
	{key: "c", name: "check", help: "test it, merged with its target"},
	{key: "s", name: "sync", help: "bring it up to date"},
	{key: "e", name: "edit", help: "open it, or the diff's file, in your editor", start: (*model).openEditor},
	{key: "o", name: "open", help: "open its URL in a browser", start: (*model).openURL},
	{key: "R", name: "restart", help: "restart its server"},
	{key: "P", name: "publish", help: "push it, and open or update its pull request", asks: true},
	{
		key: "S", name: "stop", help: "end its task, and keep the work",
		isForTask: true, asks: true, start: (*model).stop,
	},
	{key: "u", name: "rewind", help: "go back one checkpoint", asks: true},
	{key: "x", name: "remove", help: "move it to the trash, unless it holds work", asks: true},
}

// begin handles an action's key. From here on the action keeps its row, whatever happens to the list.
func (m *model) begin(a action) tea.Cmd {
	r, found := m.current()
	switch busy := m.busy[r.key()]; {
	case !found && a.name == "new" && m.homeRepo() == nil:
		m.notice = "there is no repository to start it in; start watch from one"
	case !found && a.name == "new":
		return a.start(m, row{repo: m.homeRepo()})
	case !found:
	case a.name == "stop" && r.liveTask() == "":
		m.notice = "no task runs in " + r.Name
	case r.Path == "" && !a.isForTask:
		m.notice = r.Name + " has no worktree, so " + a.name + " cannot act on it"
	case a.name == "reply" && r.isQueued():
		m.notice = r.Name + " is queued; reply once it has started"
	case a.start == nil && busy != "":
		m.notice = r.Name + " is busy with " + busy
	case a.asks:
		m.mode, m.pending, m.pendingRow = confirming, a, r
	default:
		return m.perform(a, r)
	}
	return nil
}

func (m *model) perform(a action, r row) tea.Cmd {
	if a.start != nil {
		return a.start(m, r)
	}
	return m.runOnWorktree(r, a.name, r.Name)
}

func (m *model) askForPrompt(r row) tea.Cmd {
	m.mode, m.input = prompting, line{text: m.unsentPrompt}
	m.aimPrompt(r.repo)
	return nil
}

// aimPrompt sets the repository in which the new agent will start.
func (m *model) aimPrompt(repo *repository) {
	m.pendingRow, m.input.prompt = row{repo: repo}, "prompt for a new agent: "
	if m.allRepos {
		m.input.prompt = "new agent in " + repo.name + " (tab changes): "
	}
}

// startAgent starts an agent in a repository. Its prompt is offered again if that fails.
func (m *model) startAgent(repo *repository, prompt string) tea.Cmd {
	args := []string{"run", "--tmux", "--prompt=" + prompt}
	if m.Team != "" {
		args = append(args, "--team="+m.Team)
	}
	m.notice, m.unsentPrompt = "starting an agent…", ""
	return func() tea.Msg {
		result := runDetached(repo.command(args...))
		result.row, result.command = rowKey{repo: repo}, "run"
		if result.hasFailed {
			result.unsentPrompt = prompt
		}
		return result
	}
}

func (r row) isQueued() bool { return r.BackgroundTask != nil && r.BackgroundTask.State == task.Queued }

func (m *model) askForReply(r row) tea.Cmd {
	if r.Pane.ID == "" && r.Task != nil {
		m.notice = r.Name + " has no pane to type into, and can be resumed once it has ended"
		return nil
	}
	m.mode, m.pendingRow, m.input = replying, r, line{prompt: "to " + r.key().label() + ": "}
	return nil
}

func (m *model) reply(r row, text string) tea.Cmd {
	if t := r.BackgroundTask; r.Pane.ID == "" && t != nil && t.Agent != nil {
		how := "--detach"
		if t.TmuxPaneID != nil {
			how = "--tmux"
		}
		return m.runOnTask(r, "resume", t.ID, how, "--prompt="+text)
	}
	question := ""
	if r.Activity.Is(activity.Waiting) && r.Activity.Message != nil {
		question = *r.Activity.Message
	}
	return m.runOnWorktree(r, "send", "--question="+question, "--", r.Name, text)
}

func (m *model) stop(r row) tea.Cmd { return m.runOnTask(r, "stop", r.liveTask()) }

func (m *model) review(r row) tea.Cmd {
	return m.handOver(r, "review", func() finished { return runReview(r) })
}

func (m *model) attach(r row) tea.Cmd {
	if r.Pane.ID == "" { // the log is followed here, because Ctrl-C in a command would end the git that started us
		m.layout, m.wants = fullPanel, ""
		m.preview.follows = m.preview.kind.grows()
		return nil
	}
	return m.handOver(r, "attach", func() finished { return runOnTerminal(r.repo.command("attach", r.Name)) })
}

// openEditor opens the file at the top of the diff, or else the whole worktree.
func (m *model) openEditor(r row) tea.Cmd {
	file, edit := "", m.reader.edit
	if at := m.preview.fileAt(m.preview.top); at >= 0 {
		file = m.preview.path(at)
	}
	return m.handOver(r, "edit", func() finished { return edit(r, file) })
}

// endInput acts on the line that the user has typed, or drops it.
func (m *model) endInput(isAccepted bool) tea.Cmd {
	was, text := m.mode, m.input.text
	m.mode = browsing
	switch {
	case was == filtering && !isAccepted:
		m.setFilter("")
	case was == filtering || !isAccepted || strings.TrimSpace(text) == "":
	case was == prompting:
		return m.startAgent(m.pendingRow.repo, strings.TrimSpace(text))
	default:
		return m.reply(m.pendingRow, text)
	}
	return nil
}
