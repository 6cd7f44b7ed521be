//go:build linux

package testscripts

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

// setQueue sets the limit, and makes a script the agent "scripted". The script finds the world in $WORLD.
func setQueue(w *testenv.World, limit int, script string) {
	w.Env = append(w.Env, "WORLD="+w.Dir)
	w.Write(w.Dir, "agent.sh", script)
	w.Write(w.Dir, "home/.config/git-agent-wt/config.toml", fmt.Sprintf(`tasks.max = %d
[agents.scripted]
command = ["sh", %q]
headless = ["new", "{prompt}"]
interactive = ["new", "{prompt}"]
resume-headless = ["resumed", "{prompt}"]
resume-interactive = ["resumed"]
`, limit, filepath.Join(w.Dir, "agent.sh")))
}

func agentsLog(w *testenv.World) string {
	text, _ := os.ReadFile(filepath.Join(w.Dir, "log")) // no agent may have written yet
	return string(text)
}

func awaitLogged(t *testing.T, w *testenv.World, text string) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result { return poll.Compare(is.Contains(agentsLog(w), text)) }, patiently)
}

func TestIdleAgentGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	w := worldWithTmux(t)
	setQueue(w, 2, `echo '{"hook_event_name": "UserPromptSubmit"}' | git-agent-wt event claude-code
test "$2" = work || echo '{"hook_event_name": "Stop"}' | git-agent-wt event claude-code
echo "$1 $AGENT_WT_NAME $TOKEN" >> "$WORLD/log"
exec sleep 600
`)
	t.Cleanup(func() { w.Try(w.Repo, "git-agent-wt", "stop", "--all") })
	start := func(name, prompt string) task.Task {
		return startTask(w, "--tmux", "--team", name, "--name", name, "--agent", "scripted", "--prompt", prompt)
	}
	start("busy", "work")
	start("idle", "rest")
	awaitLogged(t, w, "new busy")
	awaitLogged(t, w, "new idle")
	attach := w.Command(w.Dir, "tmux", "attach", "-t", "agent-wt-idle")
	attach.Env = append(slices.Clip(attach.Env), "TERM=xterm")
	startTerminal(t, attach, 80).expect("agent-wt")

	// One agent works and the user is attached to the other, so both stay.
	w.Env = append(w.Env, "TOKEN=swordfish")
	queued := start("next", "work")
	assert.Equal(t, queued.State, task.Queued)
	assert.Assert(t, is.Nil(queued.TmuxPaneID))
	assert.Equal(t, w.Try(w.Repo, "git-agent-wt", "wait", "--any", "--timeout", "2500ms").Code, 124)
	assert.Check(t, is.Contains(w.Try(w.Repo, "git-agent-wt", "send", "next", "hello").Stderr, "next is queued"))
	follow := w.Command(w.Repo, "git-agent-wt", "attach", "next")
	follow.Env = append(slices.Clip(follow.Env), "TERM=xterm")
	follower := startTerminal(t, follow, 80)
	follower.expect("next is queued")

	w.Run(w.Dir, "tmux", "detach-client", "-s", "agent-wt-idle")
	awaitLogged(t, w, "new next swordfish")
	follower.expect(`\[agent-wt-`) // tmux's status line
	left := oneTask(w, "wait", "idle")
	assert.Equal(t, left.State, task.Succeeded)
	assert.Assert(t, *left.WorktreeKept)
	assert.Equal(t, w.Run(w.Dir, "tmux", "list-panes", "-a", "-F", "#{pane_title}"), "busy\nnext")

	assert.Equal(t, oneTaskResult(w, "resume", "idle", "--tmux").State, task.Queued)
	w.WT("stop", "busy")
	awaitLogged(t, w, "resumed idle")
}

func oneTaskResult(w *testenv.World, args ...string) task.Task {
	return testenv.Decode[task.Task](w.T, w.Try(w.Repo, "git-agent-wt", append(args, "--json")...))
}

// judgingAgent proves with kernel locks that it is the only agent of its task, and one of four at most.
const judgingAgent = `say() { echo "$1 $AGENT_WT_NAME" >> "$WORLD/log"; }
fire() { echo "{\"hook_event_name\": \"$1\"}" | git-agent-wt event claude-code 8>&- 9>&-; }
exec 8> "$WORLD/$AGENT_WT_NAME.lock"
flock -n 8 || say twice
for seat in 1 2 3 4 none; do
	exec 9> "$WORLD/seat-$seat"
	flock -n 9 && break
done
test $seat != none || say fifth
say start
fire UserPromptSubmit
until test -e "$WORLD/go"; do sleep 0.2; done
sleep 0.2
echo "$AGENT_WT_NAME" > work
fire Stop && say end
`

// killEverything kills the world's processes in a random order, until none is left.
func killEverything(w *testenv.World, random *rand.Rand) {
	for {
		pids := testenv.RunningIDs(filepath.Join(w.Dir, "home"))
		if len(pids) == 0 {
			return
		}
		random.Shuffle(len(pids), func(i, j int) { pids[i], pids[j] = pids[j], pids[i] })
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
		}
	}
}

// unfinishedTasks names the tasks that have not succeeded, with their states.
func unfinishedTasks(w *testenv.World) (open []string) {
	for _, each := range testenv.Decode[task.Tasks](w.T, w.Try(w.Repo, "git-agent-wt", "tasks", "--json")).Tasks {
		if each.State != task.Succeeded {
			open = append(open, each.Name+" "+string(each.State))
		}
	}
	return open
}

func TestQueueOutlastsRestarts(t *testing.T) {
	t.Parallel()
	count, kills := testenv.Size(6, 12, 200), testenv.Size(3, 4, 20)
	seed, _ := strconv.ParseUint(os.Getenv("AGENT_WT_TEST_SEED"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 0))
	testenv.Need(t, "flock")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	setQueue(w, 4, judgingAgent)
	t.Cleanup(func() { killEverything(w, rand.New(rand.NewPCG(seed, 0))) })
	for i := range count {
		started := startTask(w, "--detach", "--name", fmt.Sprint("t", i), "--agent", "scripted", "--prompt", "work")
		assert.Equal(t, started.State == task.Queued, i >= 4, started.Name)
	}
	for round := range kills {
		// Each kill comes after some more work, so that the kills spread over the whole queue.
		goal := strings.Count(agentsLog(w), "end ") + random.IntN(count/kills)
		var resume *exec.Cmd
		switch {
		case round == 0:
		case round%8 == 1: // the agents wait until every task is in line again
			assert.NilError(t, os.Remove(filepath.Join(w.Dir, "go")))
			w.WT("resume", "--all")
		default: // the kill may strike resume --all itself
			resume = w.Command(w.Repo, "git-agent-wt", "resume", "--all")
			assert.NilError(t, resume.Start())
		}
		w.Write(w.Dir, "go", "")
		poll.WaitOn(t, func(poll.LogT) poll.Result {
			ended := strings.Count(agentsLog(w), "end ")
			if ended >= goal {
				return poll.Success()
			}
			// An agent that is killed just after its answer has succeeded, although it never logs its end.
			if open := unfinishedTasks(w); len(open) > 0 {
				return poll.Continue("seed %d: only %d tasks have ended, and these have not: %s", seed, ended, open)
			}
			return poll.Success()
		}, patiently)
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		killEverything(w, random)
		if resume != nil {
			_ = resume.Wait() // it may have been killed
		}
	}
	w.WT("resume", "--all")
	waited := w.Try(w.Repo, "git-agent-wt", "wait", "--timeout", "10m")
	assert.Check(t, is.Equal(waited.Code, 0), waited.Stderr)

	hasEnded, starts := map[string]bool{}, 0
	for line := range strings.Lines(agentsLog(w)) {
		event, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		assert.Check(t, event == "start" || event == "end", "seed %d: %s", seed, line)
		assert.Check(t, !hasEnded[name], "seed %d: %s ran again after it had finished", seed, name)
		hasEnded[name] = hasEnded[name] || event == "end"
		if event == "start" {
			starts++
		}
	}
	t.Logf("%d tasks took %d starts", count, starts)
	tasks := testenv.Decode[task.Tasks](t, w.Try(w.Repo, "git-agent-wt", "tasks", "--json")).Tasks
	assert.Equal(t, len(tasks), count)
	for _, each := range tasks {
		assert.Check(t, is.Equal(each.State, task.Succeeded), "seed %d: %s: %v", seed, each.Name, each.Problem)
		work, _ := os.ReadFile(filepath.Join(w.Repo+".worktrees", each.Name, "work"))
		assert.Check(t, is.Equal(string(work), each.Name+"\n"), "seed %d: its work is missing", seed)
	}
	assert.Equal(t, w.Git(w.Repo, "for-each-ref", "refs/agent-wt/queue"), "")
}
