//go:build unix

package testscripts

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// screen is a shell with awt, in a tmux server of its own.
type screen struct {
	*testenv.World
	t *testing.T
}

func startScreen(t *testing.T, variables ...string) screen {
	t.Parallel()
	testenv.Need(t, "tmux", "bash")
	s := screen{testenv.NewWorld(t, t.TempDir(), nil), t}
	s.Env = append(s.Env, variables...)
	ownTmux(t, s.World)
	s.Write(s.Dir, "rc", "PS1='in \\W> '\neval \"$(git agent-wt shell-init bash)\"\n")
	s.Run(s.Repo, "tmux", "new-session", "-d", "-s", "user", "-x", "80", "-y", "24", "bash", "--rcfile", s.Dir+"/rc")
	s.shows("in repo>")
	return s
}

func (s screen) press(keys ...string) {
	s.Run(s.Dir, "tmux", append([]string{"send-keys", "-t", "user:0"}, keys...)...)
}

func (s screen) capture(flags ...string) string {
	return s.Run(s.Dir, "tmux", append([]string{"capture-pane", "-p", "-t", "user:0"}, flags...)...)
}

func (s screen) shows(pattern string) {
	s.t.Helper()
	poll.WaitOn(s.t, func(poll.LogT) poll.Result {
		if shown := s.capture(); !regexp.MustCompile(pattern).MatchString(shown) {
			return poll.Continue("no %q in\n%s", pattern, shown)
		}
		return poll.Success()
	}, poll.WithTimeout(time.Minute), poll.WithDelay(50*time.Millisecond))
}

func TestWatchActsAsTheCommandsDo(t *testing.T) {
	s := startScreen(t)
	s.Write(s.Repo, ".git/agent-wt/config.toml", "hooks.check = 'true'\n")
	s.Sh(s.WT("add", "api"), "echo landed > api.txt; git add .; git commit -qm Api")
	s.Sh(s.WT("add", "draft"), "echo unsaved > draft.txt")
	s.WT("run", "--name", "quiz", "--tmux", "--", "sh", "-c", `printf '\033]0;taken\007Name?\007'; read name; echo "$name" > name; sleep 600`)
	s.WT("wait", "--attention")
	s.press("awt watch", "Enter")
	s.shows(`(?s)1 for you.*› quiz +● waiting.*api +✓ ready to merge.*quiz · screen.*Name\?`)

	s.press("r", "it's $HOME", "Enter")
	s.shows(`quiz +◐ working`)
	assert.Equal(t, s.Sh(s.Dir, "cat repo.worktrees/quiz/name"), "it's $HOME")
	s.press("?")
	s.shows(`(?s)n  new .*rewind +go back one checkpoint.*next, previous file.*\? q +these keys`)

	s.press("q", "/", "draf", "Enter")
	s.shows(`(?s)1 worktree · /draf.*\+unsaved`)
	s.press("x", "y")
	s.shows(`(?s)failed.*draft\.txt`)
	assert.Equal(t, s.Sh(s.Dir, "cat repo.worktrees/draft/draft.txt"), "unsaved")

	s.press("/", "C-u", "api", "Enter", "c")
	s.shows(`› api .*passed`)
	s.press("m")
	s.shows(`merge api\? y/n`)
	s.press("y")
	s.shows(`0 worktrees`)
	assert.Equal(t, s.Sh(s.Repo, "cat api.txt"), "landed")

	s.press("/", "C-u", "draft", "Enter", "Enter")
	s.shows(`in draft>`)
	s.press("git add . && git commit -qm Draft && awt merge", "Enter")
	s.shows(`in repo> *\n*$`)
	assert.Equal(t, s.Sh(s.Repo, "cat draft.txt"), "unsaved")
}

func TestWatchFitsItsTerminalAndLeavesItAsItWas(t *testing.T) {
	s := startScreen(t, "NO_COLOR=1")
	s.Sh(s.Repo, `for n in $(seq 100 298); do git agent-wt add w$n; done`)
	s.WT("run", "--name", "loud", "--detach", "--keep", "--", "printf", `\033[2J\033[31m\033]2;taken\033\\only text\n`)
	s.WT("wait", "loud")
	s.press("echo before; awt watch; echo code $?", "Enter")
	s.shows(`(?s)200 worktrees.*› loud.*│ only text`)
	assert.Assert(t, !regexp.MustCompile(`\x1b\[([0-9]+;)*[349][0-8][m;]`).MatchString(s.capture("-e")), "it has colours")
	assert.Assert(t, s.Run(s.Dir, "tmux", "display-message", "-p", "-t", "user:0", "#{pane_title}") != "taken")
	s.shows(`↓ 191 more`)
	s.press("G")
	s.shows(`(?s)› w298.*↑ 191 more`)
	for _, size := range [][2]int{{140, 40}, {20, 6}, {80, 24}} {
		s.Run(s.Dir, "tmux", "resize-window", "-t", "user:0", "-x", fmt.Sprint(size[0]), "-y", fmt.Sprint(size[1]))
		s.shows(fmt.Sprintf(`(?s)^╭[^\n]{%d}╮\n.*› w2.*\n \? keys[^\n]*\n*$`, size[0]-2))
	}
	s.press("C-c")
	s.shows(`before\ncode 0\nin repo>`)
}

func TestAttachGoesToTheAgentsWindow(t *testing.T) {
	s := startScreen(t)
	s.press("awt run --name wide --tmux -- sh -c 'echo I am here; sleep 600'", "Enter")
	s.shows(`wide runs in`)
	assert.Equal(t, s.Run(s.Dir, "tmux", "display-message", "-p", "-t", "user:1", "#{window_name}"), "wide")
	term := startTerminal(t, s.Command(s.Repo, "git-agent-wt", "attach", "wide"), 80)
	term.expect("I am here")
	term.send("\x02d")
	code, _ := term.finish()
	assert.Equal(t, code, 0)
}

func TestAttachEnlargesASmallPane(t *testing.T) {
	s := startScreen(t)
	for _, name := range []string{"first", "second", "third"} {
		s.WT("run", "--name", name, "--tmux", "--", "sh", "-c", "echo this is "+name+"; sleep 600")
	}
	term := startTerminal(t, s.Command(s.Repo, "git-agent-wt", "attach", "first"), 80)
	term.expect("this is first")
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		return poll.Compare(is.Equal(s.Run(s.Dir, "tmux", "display-message", "-p", "-t", "agent-wt:", "#{pane_title} #{window_zoomed_flag}"), "first 1"))
	})
	s.WT("stop", "--all")
	assert.Assert(t, !strings.Contains(s.WT("tasks", "--json"), `"running"`))
}

func TestWatchShowsAFailureThatLeftNoWorktreeAndFollowsItsLog(t *testing.T) {
	s := startScreen(t)
	s.WT("run", "--name", "broken", "--detach", "--", "sh", "-c", `printf '\033]2;taken\007\033[?1049hinvalid key ✓\n'; exit 1`)
	s.Try(s.Repo, "git-agent-wt", "wait", "broken")
	s.press("awt watch", "Enter")
	s.shows(`(?s)1 for you.*› broken +✗ task failed`)
	s.press("Enter") // there is no worktree to go to, and none is made
	s.shows(`(?s)^╭─ broken · log.*invalid key.*esc back`)
	s.press("C-c")
	s.shows(`› broken`)
	s.press("q")
	s.shows(`in repo> *\n*$`)
	s.press("git agent-wt logs broken", "Enter")
	s.shows(`(?s)logs broken\ninvalid key ✓`)
	assert.Assert(t, s.Run(s.Dir, "tmux", "display-message", "-p", "-t", "user:0", "#{pane_title}") != "taken")
}

// A client takes an Enter that it reads together with the text for a line break.
func TestSendWaitsUntilABusyProgramHasReadTheText(t *testing.T) {
	s := startScreen(t)
	s.WT("run", "--name", "busy", "--tmux", "--", "sh", "-c", `stty raw -echo; echo ready; sleep 1.5; dd bs=99 count=1 2>/dev/null | tee text; head -c 1 > key`)
	poll.WaitOn(t, func(poll.LogT) poll.Result { return poll.Compare(is.Contains(s.WT("logs", "busy"), "ready")) }, poll.WithTimeout(time.Minute))
	s.WT("send", "busy", "go on")
	s.WT("wait", "busy", "--timeout", "30s")
	assert.Equal(t, s.Sh(s.WT("path", "busy"), `cat text; echo /; cat key | tr '\r' R`), "go on/\nR")
}

func ownTmux(t *testing.T, w *testenv.World) {
	sockets, err := os.MkdirTemp("/tmp", "wt") // a socket's path must be short
	assert.NilError(t, err)
	w.Env = append(w.Env, "TMUX_TMPDIR="+sockets, "TERM=xterm-256color")
	t.Cleanup(func() {
		w.Try(w.Repo, "git-agent-wt", "stop", "--all")
		w.Try(w.Dir, "tmux", "kill-server")
		_ = os.RemoveAll(sockets)
	})
}
