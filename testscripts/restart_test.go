//go:build unix

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

// restartAgent notes how it was started. The agent named idle finishes its turn, and the one named fresh has a session
// without a transcript.
const restartAgent = `fire() {
	printf '{"hook_event_name": "%s", "source": "startup", "transcript_path": "%s"}' "$1" "$2" |
		git-agent-wt event claude-code
}
case $AGENT_WT_NAME in
idle) fire Stop ;;
fresh) fire SessionStart "$NOTES/no-transcript" ;;
*) fire UserPromptSubmit ;;
esac
echo "$AGENT_WT_NAME $1 ${TMUX_PANE:+pane }$GREETING: $(echo "$2" | cut -c 1-16)" >> "$NOTES/starts"
exec sleep 600`

func worldWithAgent(t *testing.T, hooks string) *testenv.World {
	w := worldWithTmux(t)
	w.Write(w.Dir, "agent.sh", restartAgent)
	w.Write(w.Dir, "starts", "")
	w.Write(w.Repo, ".git/agent-wt/config.toml", fmt.Sprintf(`%s
[agents.bot]
command = ["sh", %q]
interactive = ["new", "{prompt}"]
headless = ["new", "{prompt}"]
resume-interactive = ["resume", "{prompt}"]
resume-headless = ["resume", "{prompt}"]
`, hooks, filepath.Join(w.Dir, "agent.sh")))
	w.Env = append(w.Env, "NOTES="+w.Dir, "GREETING=before")
	t.Cleanup(func() { w.Try(w.Repo, "git-agent-wt", "stop", "--all") })
	return w
}

// awaitStarts waits for that many starts of the agent, and returns them in sorted order.
func awaitStarts(t *testing.T, w *testenv.World, count int) (starts []string) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		data, _ := os.ReadFile(filepath.Join(w.Dir, "starts"))
		starts = strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
		if strings.Count(string(data), "\n") < count {
			return poll.Continue("the starts are %q", starts)
		}
		return poll.Success()
	}, patiently)
	w.Write(w.Dir, "starts", "")
	slices.Sort(starts)
	return starts
}

func awaitPane(t *testing.T, w *testenv.World, pane, text string) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if screen := w.Run(w.Dir, "tmux", "capture-pane", "-p", "-t", pane); !strings.Contains(screen, text) {
			return poll.Continue("the pane shows %q", screen)
		}
		return poll.Success()
	}, patiently)
}

func TestAgentsComeBackAfterTheirTmuxServerIsKilled(t *testing.T) {
	t.Parallel()
	w := worldWithAgent(t, `trash.keep = "1ms"`)
	for _, name := range []string{"busy", "idle", "fresh"} {
		startTask(w, "--tmux", "--ephemeral", "--name", name, "--agent", "bot", "--prompt", "job of "+name)
	}
	awaitStarts(t, w, 3)
	w.Run(w.Dir, "tmux", "kill-server")
	w.Try(w.Repo, "git-agent-wt", "wait")
	w.WT("gc", "--older-than", "0s")
	for _, name := range []string{"busy", "idle", "fresh"} {
		assert.Assert(t, is.Regexp(`(?m)^`+name+` +cut off +bot: job of `+name, w.WT("list")))
	}

	w.Env = append(w.Env, "GREETING=after")
	var both sync.WaitGroup
	var results [2]testenv.Result
	for i := range results {
		both.Go(func() { results[i] = w.Try(w.Repo, "git-agent-wt", "resume", "--all", "--json") })
	}
	both.Wait()
	var resumed []string
	for _, result := range results {
		assert.Equal(t, result.Code, 0, result.Stderr)
		for _, one := range testenv.Decode[task.Restarted](t, result).Tasks {
			resumed = append(resumed, one.Name+" "+string(*one.ResumedFrom))
		}
	}
	assert.DeepEqual(t, resumed, []string{"busy worktree", "idle worktree", "fresh worktree"})
	assert.DeepEqual(t, awaitStarts(t, w, 3), []string{
		"busy resume pane after: You were cut off", "fresh new pane after: job of fresh", "idle resume pane after: ",
	})
	assert.Assert(t, is.Regexp(`(?s)job of busy.*job of fresh.*job of idle`, w.WT("list")))
}

func TestServerComesBackWithItsAgent(t *testing.T) {
	t.Parallel()
	w := worldWithAgent(t, `hooks.post-start = 'echo server >> "$NOTES/starts"'`)
	startTask(w, "--tmux", "--name", "busy", "--agent", "bot", "--prompt", "job")
	awaitStarts(t, w, 2)
	w.WT("wait", "busy:post-start")
	w.Run(w.Dir, "tmux", "kill-server")
	w.Try(w.Repo, "git-agent-wt", "wait")
	w.WT("resume", "--all")
	assert.Equal(t, awaitStarts(t, w, 2)[1], "server")
}

// The tmux server exits when its last pane is closed, so the two are hard to tell apart.
func TestClosingTheLastPaneStopsItsTask(t *testing.T) {
	t.Parallel()
	w := worldWithAgent(t, "")
	started := startTask(w, "--tmux", "--name", "busy", "--agent", "bot", "--prompt", "job")
	awaitStarts(t, w, 1)
	w.Run(w.Dir, "tmux", "kill-pane", "-t", *started.TmuxPaneID)
	closed := oneTask(w, "wait", "busy")
	assert.Equal(t, closed.State, task.Stopped)
	assert.Assert(t, !closed.CutOff && !*closed.WorktreeKept)
}

func TestPaneShowsItsSetup(t *testing.T) {
	t.Parallel()
	w := worldWithAgent(t, `[hooks]
post-create = 'echo installing; until test -e "$NOTES/go"; do sleep 0.05; done; echo no space left; exit 1'`)
	pane := *startTask(w, "--tmux", "--name", "slow", "--", "cat").TmuxPaneID
	awaitPane(t, w, pane, "installing")
	assert.Assert(t, is.Regexp(`(?m)^slow +setting up`, w.WT("list")))
	w.Write(w.Dir, "go", "")
	assert.Equal(t, oneTask(w, "wait", "slow").State, task.Failed)
	awaitPane(t, w, pane, "Press Enter")
	awaitPane(t, w, pane, "no space left")
	w.Run(w.Dir, "tmux", "send-keys", "-t", pane, "Enter")
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if w.Try(w.Dir, "tmux", "has-session").Code == 0 {
			return poll.Continue("the pane is still open")
		}
		return poll.Success()
	}, patiently)
}
