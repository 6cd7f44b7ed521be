package clients

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestIdleAgentIsToldOfASyncAndEndedByMerge(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		s, m := c.start(t)
		m.will(say("First."))
		s.WT("run", "--name", "job", "--tmux", "--agent", c.name, "--prompt", "begin")
		s.awaitActivity("job", "done: First.")

		s.Sh(s.Repo, "touch 'zebra crossing.txt'; git add zebra*; git commit -qm Zebra")
		s.WT("sync", "job")
		for _, answer := range []string{"Second.", "Third."} {
			m.will(say(answer))
			s.WT("send", "job", "go on")
			s.awaitActivity("job", "done: "+answer)
			// A client may keep the news in the conversation, but gets it only once.
			told := strings.Count(m.conversation(), "| zebra crossing.txt")
			assert.Assert(t, told == 1 || told == 0 && answer == "Third.", "told %d times before %s", told, answer)
		}

		s.Sh(s.worktree("job"), "touch work; git add work; git commit -qm Work")
		merged := s.WT("merge", "job", "--stop")
		assert.Assert(t, strings.Contains(merged, "removed job"), merged)
		s.eventually("stopped", func() string { return s.WT("tasks") })
	})
}

// The user starts Claude Code from a shell in the worktree. Its MCP server works there too.
func TestClaudeStartedByHandIsToldAndEnded(t *testing.T) {
	s, m := claude.start(t)
	s.WT("install", "claude-code", "--user")
	s.WT("add", "job")
	m.will(say("First."))
	s.Run(s.Dir, "tmux", "new-session", "-d", "-c", s.worktree("job"), "-x", "150", "-y", "40", "bash", "--norc")
	s.Run(s.Dir, "tmux", "send-keys", "claude begin; echo ended with $?", "Enter")
	s.awaitActivity("job", "done: First.")

	s.Sh(s.Repo, "touch zebra; git add zebra; git commit -qm Zebra")
	s.WT("sync", "job")
	m.will(say("Second."))
	s.WT("send", "job", "go on")
	s.awaitActivity("job", "done: Second.")
	assert.Assert(t, strings.Contains(m.conversation(), "| zebra"))

	merged := s.WT("merge", "job", "--stop")
	assert.Assert(t, strings.Contains(merged, "removed job"), merged)
	s.eventually("ended with 143", s.screen)
}
