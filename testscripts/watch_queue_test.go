//go:build linux

package testscripts

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

// loggingAgent logs its prompt. It is done at once if that is "rest", and otherwise works until it is ended.
const loggingAgent = `echo '{"hook_event_name": "UserPromptSubmit"}' | git-agent-wt event claude-code
echo "$1 $AGENT_WT_NAME: $2" >> "$WORLD/log"
test "$2" = rest || exec sleep 600
echo work > work.txt
echo '{"hook_event_name": "Stop"}' | git-agent-wt event claude-code
`

func runScripted(w *testenv.World, dir, name, prompt string) {
	w.Run(dir, "git-agent-wt", "run", "--detach", "--name", name, "--agent", "scripted", "--prompt", prompt)
}

func TestWatchShowsQueuedAndCutOffTasks(t *testing.T) {
	s := startScreen(t)
	setQueue(s.World, 1, loggingAgent)
	shop := cloneWith(s.World, "shop")
	kill := func() { killEverything(s.World, rand.New(rand.NewPCG(0, 0))) }
	t.Cleanup(kill)
	runScripted(s.World, s.Repo, "busy", "work")
	runScripted(s.World, s.Repo, "twin", "stay in line")
	runScripted(s.World, shop, "twin", "be cancelled")
	runScripted(s.World, shop, "last", "be given up")

	s.press("awt watch --all-repos", "Enter")
	s.shows(`(?s)1 worktree · 1 working · 3 queued.*shop +twin +scripted +· queued +be cancelled`)
	s.press("/", "be cancelled", "Enter")
	s.shows(`(?s)› shop +twin.*S cancels it`)
	s.press("m")
	s.shows(`twin has no worktree, so merge cannot act on it`)
	s.press("r")
	s.shows(`twin is queued; reply once it has started`)
	s.press("S", "y")
	s.shows(`done · stop twin in shop`)
	assert.Check(t, is.Regexp(`twin +queued`, s.WT("list")))
	assert.Check(t, is.Contains(s.Try(s.Repo, "git-agent-wt", "status", "twin").Stderr, "has no worktree yet"))

	kill()
	listed := s.Try(s.Dir, "git-agent-wt", "list", "--all-repos")
	assert.Check(t, is.Contains(listed.Stderr, "git -C "+shop+" agent-wt resume --all"))
	s.Run(s.Dir, "tmux", "new-session", "-d", "-s", "user", "-x", "80", "-y", "24", "git-agent-wt watch --all-repos")
	s.shows(`(?s)1 worktree · 3 for you.*shop +last +scripted +✗ cut off +be given up`)
	s.press("/", "given up", "Enter", "Tab")
	s.shows(`(?s)› shop +last.*S gives this task up.*There is no worktree to show`)
	s.press("S", "y")
	s.shows(`done · stop last in shop`)
	inShop := s.Try(shop, "git-agent-wt", "resume", "--all")
	assert.Check(t, is.Contains(inShop.Stderr, "no task was cut off in "+shop))
	assert.Check(t, is.Contains(inShop.Stderr, "busy, twin; run 'git -C "+s.Repo+" agent-wt resume --all'"))

	s.WT("stop", "busy")
	resumed := s.Try(s.Repo, "git-agent-wt", "resume", "--all")
	assert.Check(t, !strings.Contains(resumed.Stderr, "runs in ;"), resumed.Stderr)
	awaitLogged(t, s.World, "new twin: stay in line")
}

func TestQueuedMessageOutlastsARestart(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	setQueue(w, 1, loggingAgent)
	kill := func() { killEverything(w, rand.New(rand.NewPCG(0, 0))) }
	t.Cleanup(kill)
	runScripted(w, w.Repo, "writer", "rest")
	w.WT("wait", "writer")
	runScripted(w, w.Repo, "busy", "work")
	assert.Equal(t, oneTaskResult(w, "resume", "writer", "--detach", "--prompt", "rename it").State, task.Queued)

	kill()
	w.WT("resume", "writer", "--detach")
	awaitLogged(t, w, "resumed writer: ")
	assert.Check(t, is.Contains(agentsLog(w), "resumed writer: rename it"))
}

// An agent that has just given up its place is gone a moment before its task has ended.
func TestFixWaitsForATaskThatIsFinishing(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	setQueue(w, 1, `echo work > work.txt
test "$1" = resumed || { sleep 0.5; echo "$PPID" > "$WORLD/supervisor"; kill -STOP "$PPID"; }
echo "$1 agent" >> "$WORLD/log"
`)
	t.Cleanup(func() { killEverything(w, rand.New(rand.NewPCG(0, 0))) })
	runScripted(w, w.Repo, "writer", "write")
	awaitLogged(t, w, "new agent")
	w.Sh(w.Repo, `(sleep 1.5; kill -CONT "$(cat "$WORLD/supervisor")") & git agent-wt fix writer`)
	awaitLogged(t, w, "resumed agent")
}

func TestInterruptedFixSaysThatItsMessageStaysQueued(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	setQueue(w, 1, loggingAgent)
	t.Cleanup(func() { killEverything(w, rand.New(rand.NewPCG(0, 0))) })
	runScripted(w, w.Repo, "writer", "rest")
	w.WT("wait", "writer")
	runScripted(w, w.Repo, "busy", "work")

	said := w.Sh(w.Repo, `git-agent-wt fix writer > "$WORLD/said" 2>&1 &
for try in $(seq 300); do grep -qs queued "$WORLD/said" && break; sleep 0.1; done
kill $!; wait $! || cat "$WORLD/said"`)
	assert.Check(t, is.Contains(said, "still gets the message"))
	assert.Check(t, !strings.Contains(said, "again"), said)
	w.WT("stop", "busy")
	awaitLogged(t, w, "resumed writer: ")
}
