//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

func TestForegroundCommandOwnsTheTerminal(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Dir, "agent.sh", `
trap 'echo "resized to $(stty size)"' WINCH
trap 'echo interrupted' INT
test -t 0 && test -t 1 && echo "ready $$"
while :; do
	read -r line || continue
	test "$line" = quit && exit 7
	echo "heard $line."
done`)
	term := startTerminal(t, w.Command(w.Repo, "bash", "--norc", "-i"), 80)
	term.send("git agent-wt run -- sh " + w.Dir + "/agent.sh\n")
	term.expect(`ready \d`)

	assert.NilError(t, pty.Setsize(term.pty, &pty.Winsize{Rows: 40, Cols: 120}))
	term.expect("resized to 40 120")
	term.send("\x03")
	term.expect("interrupted")
	term.send("\x1a")
	term.expect("Stopped")
	term.send("echo shell $((1 + 1))\n")
	term.expect("shell 2")
	term.send("fg\n")
	term.expect("agent.sh")
	term.send("hello\n")
	term.expect(`heard hello\.`)
	term.send("quit\n")
	term.expect("nothing changed")
	term.send("echo code $?\n")
	term.expect("code 7")

	// Ctrl-C ends a command that does not handle it, and its worktree is cleaned up all the same.
	for _, pipe := range []string{"", " | cat"} {
		term.send(`git agent-wt run -- sh -c 'echo ready $$; exec sleep 60'` + pipe + "\n")
		term.expect(`ready \d`)
		term.send("\x03")
		term.expect("nothing changed")
		term.send("echo code $?\n")
		term.expect("code 130")
	}

	// stop reaches a suspended task.
	term.send(`git agent-wt run --name paused -- sh -c 'echo ready $$; exec sleep 60'` + "\n")
	term.expect(`ready \d`)
	term.send("\x1a")
	term.expect("Stopped")
	assert.Equal(t, oneTask(w, "stop", "paused").State, task.Stopped)
}

func TestDetachedTaskOutlivesTheTerminal(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	gate := filepath.Join(w.Dir, "gate")
	term := startTerminal(t, w.Command(w.Repo, "sh", "-c",
		`git agent-wt run --detach --name away -- sh -c 'until test -e "$0"; do sleep 0.05; done; touch done' "$0"
		git agent-wt run --name here -- sh -c 'touch work; echo ready; exec sleep 60'`, gate), 80)
	term.expect("ready")
	assert.NilError(t, term.cmd.Process.Kill()) // the kernel then hangs up on its foreground job

	here := oneTask(w, "wait", "here")
	assert.Assert(t, here.State == task.Stopped || here.State == task.Failed)
	assert.Assert(t, *here.WorktreeKept)
	w.Write(w.Dir, "gate", "")
	assert.Equal(t, oneTask(w, "wait", "away").State, task.Succeeded)
}

// oneTask runs a command that reports on one task, whatever its exit code.
func oneTask(w *testenv.World, args ...string) *task.Task {
	result := w.Try(w.Repo, "git-agent-wt", append(args, "--json")...)
	tasks := testenv.Decode[task.Tasks](w.T, result).Tasks
	assert.Equal(w.T, len(tasks), 1, result.Stderr)
	return tasks[0]
}

func startTask(w *testenv.World, args ...string) task.Task {
	result := w.Try(w.Repo, "git-agent-wt", append([]string{"run", "--json"}, args...)...)
	assert.Equal(w.T, result.Code, 0, result.Stderr)
	return testenv.Decode[task.Task](w.T, result)
}

// worldWithTmux has a tmux socket of its own, and a name that tmux and the shell could misread.
func worldWithTmux(t *testing.T) *testenv.World {
	testenv.Need(t, "tmux")
	sockets, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	assert.NilError(t, err)
	dir := filepath.Join(t.TempDir(), `it's #{pid} 100%d;`)
	assert.NilError(t, os.Mkdir(dir, 0o777))
	w := testenv.NewWorld(t, dir, nil)
	w.Env = append(w.Env, "TMUX_TMPDIR="+sockets)
	t.Cleanup(func() {
		w.Try(w.Dir, "tmux", "kill-server")
		_ = os.RemoveAll(sockets)
	})
	return w
}

var awkwardWords = []string{`it's "quoted"`, "$(touch pwned) `id` $HOME", "a; b", ";", "two\nlines", "", "--json", "#{pane_id} %H", "\xff\xfe", strings.Repeat("long ", 8000)}

// recordWords is a command that writes its arguments to a file in its worktree.
func recordWords() []string {
	return append([]string{"--", "sh", "-c", `printf '%s\0' "$@" > words`, "sh"}, awkwardWords...)
}

func assertWordsArrived(t *testing.T, ended *task.Task) {
	t.Helper()
	assert.Equal(t, ended.State, task.Succeeded, "%v", ended.Problem)
	got, err := os.ReadFile(filepath.Join(*ended.WorktreePath, "words"))
	assert.NilError(t, err)
	assert.Assert(t, string(got) == strings.Join(awkwardWords, "\x00")+"\x00", "%.200q", got)
}

func TestArgumentsArriveUnchanged(t *testing.T) {
	t.Parallel()
	w := worldWithTmux(t)
	for _, mode := range []string{"--keep", "--detach", "--tmux"} {
		started := startTask(w, append([]string{mode}, recordWords()...)...)
		assertWordsArrived(t, oneTask(w, "wait", started.ID))
	}
}

func TestTeamInTmux(t *testing.T) {
	t.Parallel()
	w := worldWithTmux(t)
	member := []string{"--", "sh", "-c", `echo "$GREETING from $TMUX_PANE"; read -r line; echo "$line" > heard; exec sleep 60`}
	plain := w.Env
	w.Env = append(plain[:len(plain):len(plain)], "GREETING=hello")
	first := startTask(w, append([]string{"--tmux", "--team", "api", "--name", "first"}, member...)...)
	assert.Equal(t, *first.TmuxAttach, "tmux attach -t agent-wt-api")
	// The environment is the caller's, not that of the server that the first one started.
	w.Env = append(plain[:len(plain):len(plain)], "GREETING=goodbye")
	second := startTask(w, append([]string{"--tmux", "--team", "api", "--name", "second"}, member...)...)
	startTask(w, "--detach", "--team", "other", "--", "true")

	team := testenv.Decode[task.Tasks](t, w.Try(w.Repo, "git-agent-wt", "tasks", "--team", "api", "--json")).Tasks
	assert.Equal(t, len(team), 2)
	assert.Equal(t, w.Run(w.Dir, "tmux", "list-panes", "-s", "-t", "agent-wt-api", "-F", "#{pane_id} #{pane_title}"),
		*team[0].TmuxPaneID+" first\n"+*team[1].TmuxPaneID+" second")
	assert.Equal(t, team[1].Cwd, w.Repo+".worktrees/second")
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if log := w.WT("logs", "second"); !strings.Contains(log, "goodbye from "+*second.TmuxPaneID) {
			return poll.Continue("the log has %q", log)
		}
		return poll.Success()
	}, patiently)

	// Closing a pane ends its task by the usual cleanup.
	w.Run(w.Dir, "tmux", "send-keys", "-t", *first.TmuxPaneID, "typed", "Enter")
	poll.WaitOn(t, poll.FileExists(filepath.Join(first.Cwd, "heard")), patiently)
	w.Run(w.Dir, "tmux", "kill-pane", "-t", *first.TmuxPaneID)
	closed := oneTask(w, "wait", "first")
	assert.Equal(t, closed.State, task.Stopped)
	assert.Assert(t, *closed.WorktreeKept)

	// From inside tmux, a teammate joins the current session.
	w.Env = append(w.Env, "TMUX_PANE="+*second.TmuxPaneID, "TMUX="+w.Run(w.Dir, "tmux", "display-message", "-p", "#{socket_path},#{pid},0"))
	third := startTask(w, append([]string{"--tmux", "--team", "web"}, member...)...)
	assert.Assert(t, third.TmuxAttach == nil)
	assert.Equal(t, w.Run(w.Dir, "tmux", "display-message", "-p", "-t", *third.TmuxPaneID, "#{session_name}"), "agent-wt-api")
	assert.Assert(t, !*oneTask(w, "stop", "--team", "web").WorktreeKept)
	w.WT("stop", "--team", "api")
	w.WT("wait", "--team", "other")
}
