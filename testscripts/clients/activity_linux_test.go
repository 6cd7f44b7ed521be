package clients

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

func TestRefusedKeyIsWaiting(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		s := newSite(t)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("X-Should-Retry", "false")
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"type": "error", "error": {"type": "authentication_error", "code": 401, "message": "no such key"}}`)
		}))
		t.Cleanup(server.Close)
		c.configure(s, server.URL)
		s.Write(s.Repo, ".git/agent-wt/config.toml", fmt.Sprintf("hooks.attention = 'echo $AGENT_WT_NAME >> %s/called'\n", s.Dir))
		s.WT("run", "--name", "job", "--tmux", "--agent", c.name, "--prompt", "work")
		s.awaitActivity("job", "waiting: ")
		waiting := s.WT("wait", "--attention")
		assert.Assert(t, strings.Contains(waiting, "no such key") || strings.Contains(waiting, "API key"), waiting)
		s.eventually("job", func() string { return s.Try(s.Dir, "cat", "called").Stdout })
	})
}

// Claude Code fires no hook for the question at start-up, for an answer, or while a command runs.
func TestClaudeActivityBetweenHooks(t *testing.T) {
	s, m := claude.start(t)
	s.Sh(s.home, `sed -i 's/"hasTrustDialogAccepted": true//' .claude.json`)
	server := claude.shell("sleep 600")
	server.input = strings.Replace(server.input, "{", `{"run_in_background":true,`, 1)
	held := claude.shell("git tag begun && sh -c 'until test -e released; do sleep 0.1; done'")
	m.will(held, server, say("It serves."))
	s.WT("run", "--name", "job", "--tmux", "--agent", "claude", "--prompt", "serve", "--",
		"--permission-mode=acceptEdits", "--allowedTools=Bash(sleep:*)")
	s.awaitActivity("job", "waiting: ")
	waiting := s.WT("wait", "--attention")
	assert.Assert(t, strings.Contains(waiting, "Trust this"), waiting+s.screen())

	press := func(keys ...string) {
		time.Sleep(time.Second) // a client ignores keys that come just as its question appears
		s.Run(s.Dir, "tmux", append([]string{"send-keys"}, keys...)...)
	}
	if strings.Contains(s.screen(), "❯ No") {
		press("Down")
	}
	press("Enter")
	s.awaitActivity("job", "waiting: allow Bash: git tag begun")
	s.eventually("Do you want to proceed", s.screen)
	press("Enter")
	s.eventually("begun", func() string { return s.Git(s.Repo, "tag") })
	s.awaitActivity("job", "working")

	s.Write(s.worktree("job"), "released", "")
	s.awaitActivity("job", "done: It serves.")
	assert.Assert(t, strings.Contains(s.WT("status", "job", "--json"), `"mayWake": true`))

	s.WT("stop", "job")
	s.WT("resume", "job", "--tmux")
	s.eventually("It serves.", s.screen)
	s.awaitActivity("job", "done")
}

// Auto mode's check does not get through a scripted server. Claude Code says so in a notice that fires no hook.
func TestClaudeWaitsAtItsNoticeAboutAutoMode(t *testing.T) {
	s, m := claude.start(t)
	w := walk{s, claude, m}
	m.will(claude.shell("git tag checked"), say("Tagged."))
	s.WT("run", "--name", "job", "--tmux", "--agent", "claude", "--prompt", "tag it")
	s.awaitActivity("job", "waiting: Auto mode can't check actions")
	w.refuses("Stay in auto mode", "go on")
	w.send("1")
	s.awaitActivity("job", "git tag checked Auto mode can't check")
	assert.Equal(t, s.Git(s.Repo, "tag"), "")
	w.send("yes")
	s.awaitActivity("job", "done: Tagged.")
	assert.Equal(t, s.Git(s.Repo, "tag"), "checked")
}
