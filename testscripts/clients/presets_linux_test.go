package clients

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

func forEachClient(t *testing.T, test func(t *testing.T, c client)) {
	t.Parallel()
	for _, c := range []client{claude, codex, gemini, opencode} {
		t.Run(c.name, func(t *testing.T) { test(t, c) })
	}
}

func TestHeadlessAgentCommitsAndIsResumed(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		s, m := c.start(t)
		// On a slow machine the timer would take the checkpoint that the hook is to take.
		s.Write(s.Repo, ".git/agent-wt/config.toml", "checkpoint.every = '0s'\n")
		const typed = `--first request, with $HOME, "quotes" and {session}`
		prompt := strings.ReplaceAll(typed, `"`, `\"`) // as it stands in a request
		m.will(c.write(s.worktree("job")+"/new.txt", "written"), c.shell("git add new.txt"), c.shell("git commit -m Scripted"), say("It is committed."))
		s.WT("run", "--name", "job", "--detach", "--agent", c.name, "--prompt", typed)
		ended := s.Try(s.Repo, "git-agent-wt", "wait", "job", "--timeout", "2m")
		log := s.WT("logs", "job")
		assert.Equal(t, ended.Code, 0, log)
		assert.Equal(t, s.Git(s.worktree("job"), "show", "--name-only", "--format=%s"), "Scripted\n\nnew.txt", log)
		assert.Equal(t, s.Git(s.worktree("job"), "status", "--porcelain"), "")
		assert.Assert(t, strings.Contains(m.conversation(), prompt), "the prompt did not stay text")
		assert.Assert(t, strings.Contains(m.conversation(), "You work in your own worktree"), "the agent was not told where it is")
		s.awaitActivity("job", "done: It is committed.")
		assert.Assert(t, strings.Contains(s.WT("checkpoint", "--list", "job"), "git add …"), "no hook ran before the command")

		// A newer conversation in a sibling must not be the one that goes on.
		m.will(say("Nothing to do."))
		s.WT("run", "--agent", c.name, "--prompt", "zebra")
		m.will(say("Still here."))
		s.WT("resume", "job", "--prompt", "second request")
		for text, want := range map[string]bool{prompt: true, "It is committed.": true, "second request": true, "zebra": false} {
			assert.Equal(t, strings.Contains(m.conversation(), text), want, text)
		}
	})
}

func TestAgentInTmuxWaitsForTheUser(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		s, m := c.start(t)
		s.Write(s.Repo, ".git/agent-wt/config.toml", fmt.Sprintf("hooks.attention = 'echo $AGENT_WT_NAME $AGENT_WT_MESSAGE >> %s/called'\n", s.Dir))
		m.will(c.write(s.worktree("job")+"/new.txt", "written"), c.ask, say("It is tagged."))
		run := []string{"run", "--name", "job", "--tmux", "--agent", c.name, "--prompt", "first request"}
		if c.name == "claude" { // the check of its auto mode needs a real server
			run = append(run, "--", "--permission-mode=acceptEdits")
		}
		s.WT(run...)
		s.awaitActivity("job", "waiting: allow")
		assert.Assert(t, strings.Contains(s.WT("wait", "--attention"), "git tag"))
		assert.Equal(t, s.Git(s.Repo, "tag"), "")

		s.eventually("git tag allowed", s.screen)
		time.Sleep(time.Second) // a client ignores keys that come just as its question appears
		s.WT("send", "job", "yes")
		s.awaitActivity("job", "done: It is tagged.")
		assert.Equal(t, s.Git(s.Repo, "tag"), "allowed")
		assert.Equal(t, s.Sh(s.Dir, "cut -c 1-9 called"), "job allow")

		// Words in answer to a question must not allow what it asks.
		s.Git(s.Repo, "tag", "--delete", "allowed")
		m.will(c.ask, say("Heard you."))
		s.WT("send", "job", "once more")
		s.awaitActivity("job", "waiting: allow")
		time.Sleep(time.Second)
		s.WT("send", "job", "typed; with $HOME")
		s.awaitActivity("job", "done: Heard you.")
		assert.Assert(t, strings.Contains(m.conversation(), "typed; with $HOME"))
		assert.Equal(t, s.Git(s.Repo, "tag"), "")

		s.WT("stop", "job")
		m.will(say("Back again."))
		s.WT("resume", "job", "--tmux", "--prompt", "second request")
		s.awaitActivity("job", "done: Back again.")
		assert.Assert(t, strings.Contains(m.conversation(), "It is tagged."))
	})
}
