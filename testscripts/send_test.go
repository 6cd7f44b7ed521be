//go:build unix

package testscripts

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// startListeners starts a task for each name, which writes what it reads to a file of that name.
func startListeners(t *testing.T, tmuxSettings string, names ...string) *testenv.World {
	t.Parallel()
	testenv.Need(t, "tmux")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	ownTmux(t, w)
	w.Write(w.Dir, "home/.tmux.conf", tmuxSettings)
	for _, name := range names {
		w.Write(w.Dir, name, "")
		w.WT("run", "--name", name, "--tmux", "--", "sh", "-c", `cat >> "$0"`, w.Dir+"/"+name)
	}
	return w
}

func awaitHeard(t *testing.T, w *testenv.World, name, sortedLines string) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result { return poll.Compare(is.Equal(w.Sh(w.Dir, "sort "+name), sortedLines)) }, patiently)
}

func TestSendReachesOnlyItsPaneAmongSynchronizedOnes(t *testing.T) {
	w := startListeners(t, "set -gw synchronize-panes on\n", "a", "b")
	assert.Equal(t, w.Run(w.Dir, "tmux", "list-panes", "-F", "#{pane_synchronized}"), "1\n1")
	w.WT("send", "a", "for a")
	w.WT("send", "b", "for b")
	awaitHeard(t, w, "b", "for b")
	assert.Equal(t, w.Sh(w.Dir, "cat a b | tr '\\n' /"), "for a/for b/")
	assert.Equal(t, w.Run(w.Dir, "tmux", "list-panes", "-F", "#{pane_synchronized}"), "1\n1")
}

func TestSendsAtOnceArriveAsSeparateMessages(t *testing.T) {
	w := startListeners(t, "", "a")
	w.Sh(w.Repo, "for word in one two three; do git agent-wt send a $word & done; wait")
	awaitHeard(t, w, "a", "one\nthree\ntwo")
}

func TestTaskInTmuxOutlastsDestroyUnattached(t *testing.T) {
	w := startListeners(t, "set -g destroy-unattached on\n", "a")
	w.WT("send", "a", "still there")
	awaitHeard(t, w, "a", "still there")
}

func TestSendReadsStdin(t *testing.T) {
	w := startListeners(t, "", "a")
	for input, problem := range map[string]string{"echo": "stdin has no message", "yes": "longer than 256 KiB"} {
		result := w.Try(w.Repo, "sh", "-c", input+" | git agent-wt send a -")
		assert.Equal(t, result.Code, 2)
		assert.Assert(t, is.Contains(result.Stderr, problem))
	}
	w.Sh(w.Repo, `printf '\357\273\277one\r\ntwo\003\r\n' | git agent-wt send a -`)
	awaitHeard(t, w, "a", "one\ntwo")
}

func TestSendRefusesACommandThatTheScreenDoesNotShow(t *testing.T) {
	w := startListeners(t, "")
	w.Write(w.Dir, "client.sh", `printf '────\n Bash command\n╌╌╌╌\n make test-all\n╌╌╌╌\n Do you want to proceed?\n 1. Yes\n 2. No\n esc to cancel\n'
echo '{"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make test"}}' | git-agent-wt event claude-code
sleep 600
`)
	w.WT("run", "--name", "a", "--tmux", "--", "sh", w.Dir+"/client.sh")
	w.WT("wait", "--attention")
	result := w.Try(w.Repo, "git-agent-wt", "send", "a", "yes")
	assert.Equal(t, result.Code, 3)
	assert.Assert(t, is.Contains(result.Stderr, "shows another question"))
	assert.Assert(t, strings.HasSuffix(strings.TrimSpace(w.Run(w.Dir, "tmux", "capture-pane", "-p")), "esc to cancel"), "a key was pressed")
}

func TestSendRefusesWhileAnotherJobHasThePane(t *testing.T) {
	testenv.Need(t, "bash")
	w := startListeners(t, "")
	w.WT("run", "--name", "a", "--tmux", "--", "bash", "-c", `set -m; sh -c 'printf "ready\a"; cat'; true`)
	w.WT("wait", "--attention")
	result := w.Try(w.Repo, "git-agent-wt", "send", "a", "--raw", "hello")
	assert.Equal(t, result.Code, 3)
	assert.Assert(t, is.Contains(result.Stderr, "foreground"))
}
